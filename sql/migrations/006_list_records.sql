-- A used list becomes a record of what it was for, with outcomes of its own.

-- One row per study and used list. Once written, it changes only by being cancelled.
create table list_records (
    study varchar not null, -- The study's name.
    list_id varchar not null, -- The list, as L1, L2 and so on within its study.
    campaign varchar not null, -- The campaign's name.
    listed_on date not null, -- The day of contact. Its cool-down and its outcomes count from it.
    plan_run_id varchar not null, -- The planning run.
    scores_run_id varchar not null, -- The scoring run that the plan used.
    contacts bigint not null, -- People in the contact arm.
    controls bigint not null, -- People in the control arm.
    event_name varchar not null, -- The label's column, or a timeline's predicted events.
    event_case varchar not null, -- The label of a case or, in a timeline, any event or no event.
    goal varchar not null, -- prevent or cause.
    horizon_days integer, -- The days in its outcome window. NULL if the study did not say.
    id_column varchar, -- What data.id was. NULL if rows went by their numbers.
    person_column varchar, -- What data.person was.
    planned_for date not null, -- The day that its plan counted cool-downs to.
    seed bigint not null, -- The seed that drew its arms.
    arm_draw integer not null, -- How often control_days had drawn the arms anew.
    allows_overlap boolean not null, -- Whether it may share people with other lists of its day.
    assumed_rate double, -- The event rate that the plan expected without contact.
    assumed_rate_drop double, -- The drop that the plan assumed.
    recorded_at timestamp not null, -- When its use was recorded, in UTC.
    cancelled_at timestamp -- When it was cancelled, in UTC. It then counts for nothing.
);

-- One row per outcomes run, list that it measured, and member of whom anything is known.
create table list_outcomes (
    run_id varchar not null, -- The outcomes run.
    list_id varchar not null, -- The list.
    entity_id varchar not null, -- The id, as in the source.
    is_case boolean, -- Whether the person had the event in the list's window. NULL if gone.
    is_gone boolean not null -- Whether they were no longer at risk on the day of contact.
);

alter table withheld add column list_id varchar;
comment on column withheld.list_id is 'The list that they were taken off.';
comment on table withheld is
'One row per person who was planned, but had opted out or left by the time of the export.';
alter table exclusions add column other_studies varchar;
comment on column exclusions.other_studies is 'For cooldown: other studies whose lists counted.';
comment on column exclusions.reason is
'The first to apply of gone, ineligible, excluded, cooldown, other_campaign and same_person.';
alter table list_results add column gone_people bigint default 0;
comment on column list_results.gone_people is 'Members no longer at risk on the day of contact.';
alter table list_results add column counted_from date;
comment on column list_results.counted_from is
'The first day whose events were counted. NULL if they were of another event than the list''s.';

update withheld set list_id = used_lists.list_id
from used_lists
where withheld.run_id = used_lists.run_id and withheld.campaign = used_lists.campaign;

-- Each run's event, in the one spelling that tasks/past/event.py gives it.
create temp table run_events as
with written as (
    select
        run_id,
        settings ->> '$.timeline.predict' as predicted,
        lower(trim(coalesce(predicted, settings ->> '$.data.label'))) as event_name,
        regexp_replace(
            lower(trim(coalesce(settings ->> '$.data.positive', '1'))), '^([+-]?\d+)[.,]0+$', '\1'
        ) as positive,
        (settings ->> '$.timeline.absent')::boolean as is_absence,
        coalesce(settings ->> '$.data.goal', 'prevent') as goal,
        nullif((settings ->> '$.data.horizon_days')::integer, 0) as horizon_days
    from runs
)

select
    *,
    case
        when predicted is not null then if(is_absence, 'no event', 'any event')
        when positive in ('true', 'yes', 't', 'y') then '1'
        when positive in ('false', 'no', 'f', 'n') then '0'
        else positive
    end as event_case
from written;

insert into list_records by name
with left_off as (
    select
        withheld.run_id,
        withheld.campaign,
        count(*) filter (where targets.arm = 'contact') as contacts,
        count(*) filter (where targets.arm = 'control') as controls
    from withheld
    inner join targets
        on
            withheld.run_id = targets.run_id
            and withheld.campaign = targets.campaign
            and withheld.entity_id = targets.entity_id
    group by all
)

select
    runs.study,
    used_lists.list_id,
    used_lists.campaign,
    used_lists.used_on as listed_on,
    used_lists.run_id as plan_run_id,
    runs.scores_run_id,
    scored.event_name,
    scored.event_case,
    planned.goal,
    scored.horizon_days,
    used_lists.recorded_at,
    campaigns.contacted - coalesce(left_off.contacts, 0) as contacts,
    campaigns.controls - coalesce(left_off.controls, 0) as controls,
    runs.settings ->> '$.data.id' as id_column,
    runs.settings ->> '$.data.person' as person_column,
    coalesce(campaigns.planned_for, runs.as_of, used_lists.used_on) as planned_for,
    (runs.settings ->> 'seed')::bigint as seed,
    coalesce(campaigns.arm_draw, 0) as arm_draw,
    json_extract(
        runs.settings, '$.campaigns[' || (campaigns.position - 1) || '].allow_overlap'
    )::boolean as allows_overlap,
    campaigns.expected_events / nullif(campaigns.contacted, 0) as assumed_rate,
    campaigns.events_prevented / nullif(campaigns.contacted, 0) as assumed_rate_drop
from used_lists
inner join runs on used_lists.run_id = runs.run_id
inner join run_events as planned on runs.run_id = planned.run_id
inner join run_events as scored on runs.scores_run_id = scored.run_id
inner join campaigns
    on used_lists.run_id = campaigns.run_id and used_lists.campaign = campaigns.campaign
left join left_off
    on used_lists.run_id = left_off.run_id and used_lists.campaign = left_off.campaign
qualify row_number() over (
    partition by runs.study, used_lists.list_id order by used_lists.recorded_at
) = 1;

-- A timeline's own events were counted from the scores' day.
update list_results set
    counted_from = if(
        measured.source = json_extract_string(
            measured.settings, '/events/' || counted.predicted || '/source'
        ),
        scored.as_of,
        list_records.listed_on
    )
from runs as measured, runs as scored, run_events as counted, list_records
where
    list_results.run_id = measured.run_id
    and measured.scores_run_id = scored.run_id
    and measured.run_id = counted.run_id
    and measured.study = list_records.study
    and list_results.list_id = list_records.list_id
    and counted.event_name = list_records.event_name
    and counted.event_case = list_records.event_case
    and counted.goal = list_records.goal;

insert into list_outcomes by name
select
    list_results.run_id,
    list_results.list_id,
    known_outcomes.entity_id,
    known_outcomes.is_case,
    false as is_gone
from list_results
inner join runs on list_results.run_id = runs.run_id
inner join list_records
    on runs.study = list_records.study and list_results.list_id = list_records.list_id
inner join targets
    on list_records.plan_run_id = targets.run_id and list_records.campaign = targets.campaign
inner join known_outcomes
    on list_results.run_id = known_outcomes.run_id and targets.entity_id = known_outcomes.entity_id
anti join withheld
    on
        targets.run_id = withheld.run_id
        and targets.campaign = withheld.campaign
        and targets.entity_id = withheld.entity_id;

drop table run_events;
