"""Figures and sentences for users, written once for the terminal and the report."""

from risklist.wording.ages import *  # noqa: F403
from risklist.wording.audit_sentences import *  # noqa: F403
from risklist.wording.choices import *  # noqa: F403
from risklist.wording.contact_sentences import *  # noqa: F403
from risklist.wording.figures import *  # noqa: F403
from risklist.wording.goals import *  # noqa: F403
from risklist.wording.group_sentences import *  # noqa: F403
from risklist.wording.headlines import *  # noqa: F403
from risklist.wording.health_sentences import *  # noqa: F403
from risklist.wording.outcome_sentences import *  # noqa: F403
from risklist.wording.reason_sentences import *  # noqa: F403
from risklist.wording.section_answers import *  # noqa: F403
from risklist.wording.sentences import *  # noqa: F403
from risklist.wording.trial_sentences import *  # noqa: F403
