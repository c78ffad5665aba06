"""The sizes past which risklist refuses at once. docs/reference/study.md lists them."""

COLUMNS = 2_000
LINE_BYTES = 2_000_000
FEATURES = 500
CANDIDATES = 20
WINDOWS = 10
EVENT_TABLES = 30
STRATA = 1_000
CAMPAIGNS = 50
INTERVENTIONS = 10
AUDITED_COLUMNS = 20
QUOTA_GROUPS = 1_000
REASONS = 20
# Eligible people times interventions, where each person is weighed alone.
OFFERS = 30_000_000
LIST_PEOPLE = 20_000_000
EVALUATED_ROWS = 20_000_000
SAMPLE_ROWS = 20_000_000
SPREADSHEET_ROWS = 1_048_575
