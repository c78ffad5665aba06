-- What was done about each listed person, and who was erased.

-- One row per status received. One that is sent again is not added again.
create table contacts (
    run_id varchar not null, -- The contacts run that first received it.
    list_id varchar not null, -- The list.
    entity_id varchar not null, -- The id, as in the source.
    status varchar not null, -- not tried, not reached, wrong details, reached, took part, refused.
    day date -- The day of the attempt, if it was given.
);

-- One row per contacts run, data.audit column and group, over the contact arms of all lists.
create table reach_audits (
    run_id varchar not null, -- The contacts run.
    column_name varchar not null, -- The audited column.
    group_name varchar not null, -- A value, a band of numbers, (missing) or (small groups).
    position integer not null, -- The row's place in reading order, from 1.
    listed bigint not null, -- Its people in the contact arms of the lists that have statuses.
    tried bigint not null, -- Those of them who were tried.
    reached bigint not null, -- Those who were reached.
    reach double, -- Reached over tried.
    reach_low double, -- The low end of its 95% interval.
    reach_high double, -- Its high end.
    tried_gap varchar, -- lower or higher, if the share tried differs from the rest's beyond chance.
    reach_gap varchar -- The same for reach.
);

-- One row per planning run, campaign and intervention that has statuses on record.
create table reach_updates (
    run_id varchar not null, -- The planning run.
    campaign varchar not null, -- The campaign's name.
    intervention varchar not null, -- The intervention's name.
    lists integer not null, -- The lists that have statuses for it.
    tried bigint not null, -- People on them who were tried.
    typed_reach double not null, -- Reach, as the study gives it.
    measured_reach double, -- Reached over tried. NULL if the statuses cannot show it.
    reach double not null, -- The typed, updated by the measured.
    typed_participation double not null, -- Participation, as the study gives it.
    measured_participation double, -- Took part over reached. NULL if the statuses cannot show it.
    participation double not null -- The typed, updated by the measured.
);

-- One row per id of an erased person, of which only a salted digest is kept.
create table erasures (
    study varchar not null, -- The study's name.
    id_column varchar not null, -- What data.id was.
    person_column varchar, -- What data.person was.
    is_person boolean not null, -- Whether the id is of that column, and not of data.id.
    is_loose boolean not null, -- Whether it stands for every way of saving the id, as 007 and 7.
    salt varchar not null, -- Random, and the same throughout a results file.
    digest varchar not null -- The SHA-256 of the salt and the id.
);

-- One row per place on a list whose person was erased. It keeps the list's funnel as it was.
create table erased_places (
    study varchar not null, -- The study's name.
    list_id varchar not null, -- The list.
    intervention varchar not null, -- What they got or, as a control, would have got.
    arm varchar not null, -- contact or control.
    status varchar, -- The status that stood.
    has_outcome boolean not null -- Whether their outcome was known.
);

comment on column runs.flow is 'train, score, plan, contacts, outcomes or backtest.';
comment on column budgets.reach is
'The share of those tried who are reached: as typed, or as updated by recorded statuses.';
comment on column budgets.participation is
'The share of those reached who take part: as typed, or as updated by recorded statuses.';
comment on column effect_updates.assumed is
'The typed efficacy, times the reach and participation that the plan used.';
comment on column exclusions.reason is
'The first reason that applies, such as gone, ineligible, excluded, refused or cooldown.';
