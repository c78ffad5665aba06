-- The newest audit of each study and basis: held-out rows are audited again at each plan's cut.
create or replace view latest_audits as
select
    latest_runs.study,
    audits.*,
    audits.events * (1 - audits.recall) as events_missed -- The group's events that are not listed.
from risklist.audits
inner join risklist.latest_runs on audits.run_id = latest_runs.run_id
qualify rank() over (
    partition by latest_runs.study, audits.basis order by latest_runs.finished_at desc
) = 1
