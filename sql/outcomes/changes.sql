-- One row: how the given outcomes compare with those on record, over everyone who has one.
select
    count(*) filter (where recorded.is_case) as recorded_events,
    count(*) filter (where not recorded.is_case) as recorded_others,
    count(*) filter (where recorded.is_case and given.is_case) as confirmed,
    count(*) filter (where recorded.is_case and not given.is_case) as denied,
    count(given.is_case) filter (where not recorded.is_case) as restated,
    count(*) filter (where not recorded.is_case and given.is_case) as late,
    count(given.entity_id) filter (where given.is_case is distinct from recorded.is_case) as news
from {given} as given
full join {recorded} as recorded on given.entity_id = recorded.entity_id
