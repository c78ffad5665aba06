-- One row, if the study has counted this label's rate before: the latest count.
select
    cases,
    cases / (people - unknown_labels) as population_rate
from runs
where
    study = $study
    and flow = 'train'
    and status = 'succeeded'
    and json_extract_string(settings, '/data/label') = $label
    and json_extract_string(settings, '/data/positive') is not distinct from $positive
    and json_extract_string(settings, '/data/population_rate') is null
order by finished_at desc
limit 1
