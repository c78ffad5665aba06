"""Figures and sentences for users, written once for the terminal and the report."""

from risklist.wording.ages import *  # noqa: F403
from risklist.wording.choices import *  # noqa: F403
from risklist.wording.figures import *  # noqa: F403
from risklist.wording.goals import *  # noqa: F403
from risklist.wording.groups import *  # noqa: F403
from risklist.wording.outcomes import *  # noqa: F403
from risklist.wording.sentences import *  # noqa: F403
from risklist.wording.trials import *  # noqa: F403
