-- One row per study and used list, with its latest outcomes.
create or replace view lists as
with measured as (
    select
        runs.study,
        list_results.*
    from risklist.list_results
    inner join risklist.runs on list_results.run_id = runs.run_id
    qualify row_number() over (
        partition by runs.study, list_results.list_id order by runs.finished_at desc
    ) = 1
),

received as (
    select
        study,
        list_id,
        status
    from risklist.latest_contacts
    union all
    select
        study,
        list_id,
        status
    from risklist.erased_places
    where status is not null
),

answered as (
    select
        study,
        list_id,
        bool_or(status in ('not tried', 'wrong details', 'refused')) as is_uneven
    from received
    group by study, list_id
),

marked as (
    select
        records.*,
        answered.list_id is not null as has_statuses, -- Whether any status is on record.
        coalesce(answered.is_uneven, false) as redraws_arms, -- Whether members draw arms anew.
        records.listed_on + records.horizon_days - 1 as window_ends_on, -- Its outcomes' last day.
        measured.run_id as outcomes_run_id, -- The run that last measured it. NULL if none has.
        measured.counted_from, -- The first day whose events that run counted.
        measured.known_people, -- Its members, in both arms, whose outcome is known.
        measured.events, -- Events among them.
        measured.unknown_people, -- Its members whose outcome was unknown to that run.
        measured.gone_people, -- Its members who were no longer at risk on the day of contact.
        coalesce(measured.counted_from = records.listed_on, false)
        and records.cancelled_at is null
        and records.recorded_at = max(records.recorded_at) filter (
            where records.cancelled_at is null and measured.run_id is not null
        ) over (
            partition by records.study, records.campaign, records.listed_on, records.scores_run_id
        ) as is_counted -- Whether it stands, was measured from its own day, and so enters figures.
    from risklist.list_records as records
    left join measured on records.study = measured.study and records.list_id = measured.list_id
    left join answered on records.study = answered.study and records.list_id = answered.list_id
),

newest as (
    select * from marked
    where is_counted
    qualify row_number() over (partition by study order by listed_on desc, recorded_at desc) = 1
)

select
    marked.*,
    marked.is_counted and (
        marked.scores_run_id = newest.scores_run_id
        or date_trunc('month', marked.listed_on) = date_trunc('month', newest.listed_on)
    ) as is_latest -- Whether it is counted, and has the scores or month of the newest that is.
from marked
left join newest on marked.study = newest.study
