-- A used list gets an id, and each of its members an outcome.

alter table used_lists add column list_id varchar;
comment on column used_lists.list_id is 'The list, as L1, L2 and so on within its study.';
update used_lists set list_id = 'L' || numbered.number
from (
    select
        used_lists.run_id,
        used_lists.campaign,
        row_number() over (
            partition by runs.study order by used_lists.recorded_at, campaigns.position
        ) as number
    from used_lists
    inner join runs on used_lists.run_id = runs.run_id
    inner join campaigns
        on used_lists.run_id = campaigns.run_id and used_lists.campaign = campaigns.campaign
) as numbered
where used_lists.run_id = numbered.run_id and used_lists.campaign = numbered.campaign;

alter table effects add column list_id varchar;
comment on column effects.list_id is 'The used list, unless pooled.';
update effects set list_id = used_lists.list_id
from used_lists
where effects.plan_run_id = used_lists.run_id and effects.campaign = used_lists.campaign;

alter table campaigns add column planned_for date;
comment on column campaigns.planned_for is 'The day that cool-downs were counted to.';
alter table campaigns add column arm_draw integer;
comment on column campaigns.arm_draw is 'How often control_days has drawn the arms anew.';

alter table models add column period_swing double;
comment on column models.period_swing is
'With dates: how far events over predicted events may move in a period, as a 95% log ratio.';

alter table checks alter column passed drop not null;
comment on column checks.passed is 'Whether the value met the expectation. NULL if none was set.';

-- One row per person who was planned, but was on an exclusion list by the time of the export.
create table withheld (
    run_id varchar not null, -- The planning run.
    campaign varchar not null, -- The campaign's name.
    entity_id varchar not null -- The id, as in the source.
);

-- One row per outcomes run and scored person whose outcome is known, earlier top-ups included.
create table known_outcomes (
    run_id varchar not null, -- The outcomes run.
    entity_id varchar not null, -- The id, as in the source.
    is_case boolean not null -- Whether the person had the event.
);

-- One row per outcomes run and used list that it measured.
create table list_results (
    run_id varchar not null, -- The outcomes run.
    list_id varchar not null, -- The list.
    known_people bigint, -- Its members, in both arms, whose outcome is known.
    events bigint, -- Events among them.
    unknown_people bigint, -- Its members whose outcome is unknown.
    predicted_events double, -- The summed risks of those whose outcome is known.
    event_rate double, -- Events over known people.
    event_rate_low double, -- The low end of its 95% interval.
    event_rate_high double, -- Its high end.
    population_rate double, -- The rate among all scored. NULL if too few off the list are known.
    lift double -- The event rate over the population's.
);

-- Schema 1 kept counts alone, only for a campaign with a control arm, and for its last list.
-- Lists that it superseded on its own day are measured with it, or they would await for ever.
insert into list_results by name
select
    measured.run_id,
    used_lists.list_id,
    effects.contact_people + effects.control_people as known_people,
    effects.contact_events + effects.control_events as events,
    effects.unknown_people,
    events / nullif(known_people, 0) as event_rate
from runs as measured
inner join runs as planned on measured.scores_run_id = planned.scores_run_id
inner join used_lists on planned.run_id = used_lists.run_id
left join effects
    on measured.run_id = effects.run_id and used_lists.list_id = effects.list_id
where
    measured.flow = 'outcomes'
    and measured.status = 'succeeded'
    and (used_lists.recorded_at <= measured.finished_at or effects.run_id is not null)
qualify used_lists.used_on = first_value(used_lists.used_on) over (
    partition by measured.run_id, used_lists.campaign order by used_lists.recorded_at desc
);
