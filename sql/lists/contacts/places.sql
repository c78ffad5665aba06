-- One row per list of a study, cancelled or not, and person in either of its arms.
select
    records.study,
    records.list_id,
    records.listed_on,
    records.scores_run_id,
    records.id_column,
    records.person_column,
    records.cancelled_at is not null as is_cancelled,
    targets.entity_id,
    targets.person_id,
    targets.intervention,
    targets.arm
from list_records as records
inner join targets on records.plan_run_id = targets.run_id and records.campaign = targets.campaign
anti join withheld
    on
        targets.run_id = withheld.run_id
        and records.list_id = withheld.list_id
        and targets.entity_id = withheld.entity_id
