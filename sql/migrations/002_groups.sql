-- Reasons, audits, quotas, columns of value and cost, and people with several rows.

alter table models add column background varchar;
comment on column models.background is 'The coded rows that reasons are measured against, as JSON.';
alter table holdout_risks add column audit_groups json;
comment on column holdout_risks.audit_groups is 'The data.audit columns, as a JSON object.';
alter table targets add column person_id varchar;
comment on column targets.person_id is 'The data.person column, if the study has one.';
alter table budgets add column cost_column varchar;
comment on column budgets.cost_column is 'The column of costs, if any. unit_cost is then a mean.';

alter table campaigns add column value_column varchar;
comment on column campaigns.value_column is 'The column of each person''s value, if it has one.';
alter table campaigns add column net_value_at_random decimal(38, 4);
comment on column campaigns.net_value_at_random is 'With a column of values: that of a random list.';
alter table campaigns add column quota_column varchar;
comment on column campaigns.quota_column is 'The column whose groups have quotas, if any.';
alter table campaigns add column events_lost_to_quotas double;
comment on column campaigns.events_lost_to_quotas is 'How many more it would prevent without them.';
alter table campaigns add column net_value_lost_to_quotas decimal(38, 4);
comment on column campaigns.net_value_lost_to_quotas is 'How much more net value it would then have.';

-- One row per scoring run and entity, if the study has data.person.
create table persons (
    run_id varchar not null, -- The scoring run.
    entity_id varchar not null, -- The id, as in the source.
    person_id varchar not null -- The person whose row it is.
);

-- One row per scoring run, entity and data.audit column.
create table scored_groups (
    run_id varchar not null, -- The scoring run.
    entity_id varchar not null, -- The id, as in the source.
    column_name varchar not null, -- The audited column.
    group_name varchar -- Its value, as text.
);

-- One row per planning run, campaign, listed entity and feature among those that raise its risk most.
create table reasons (
    run_id varchar not null, -- The planning run.
    campaign varchar not null, -- The campaign's name.
    entity_id varchar not null, -- The id, as in the source.
    position integer not null, -- From 1, the largest contribution.
    feature varchar not null, -- The feature.
    value varchar, -- The entity's value, as text. NULL if missing.
    contribution double not null, -- Its Shapley value against the population, in logits.
    text varchar not null -- The reason in words, as it is exported.
);

-- One row per planning run, campaign and feature.
create table drivers (
    run_id varchar not null, -- The planning run.
    campaign varchar not null, -- The campaign's name.
    feature varchar not null, -- The feature.
    description varchar not null, -- What reasons call it.
    mean_contribution double not null, -- Its mean contribution over the list, in logits.
    people bigint not null -- Listed people who have it among their reasons.
);

-- One row per planning run, campaign with quotas, and group.
create table quotas (
    run_id varchar not null, -- The planning run.
    campaign varchar not null, -- The campaign's name.
    group_name varchar not null, -- The group, or (missing).
    most bigint, -- The most contacts that it may have.
    least bigint, -- The fewest.
    eligible bigint not null, -- Its people who are left after every exclusion.
    contacted bigint not null, -- Its people in the contact arm.
    contacted_without_quotas bigint not null, -- The same, had the campaign no quotas.
    events_prevented double not null, -- Events that its contacts are expected to prevent.
    binds varchar -- most or least, if that quota changes the plan.
);

-- One row per run, basis, data.audit column and group.
create table audits (
    run_id varchar not null, -- The training, planning or outcomes run.
    basis varchar not null, -- holdout (unseen rows), expected (the list, by its risks) or observed.
    column_name varchar not null, -- The audited column.
    group_name varchar not null, -- A value, a band of numbers, (missing) or (small groups).
    position integer not null, -- The row's place in reading order, from 1.
    top_fraction double, -- The share of everyone who is listed.
    people double not null, -- People in the group, weighted to the population.
    listed double not null, -- Those of them on a list, in either arm.
    events double not null, -- Events in the group.
    predicted_events double not null, -- The sum of its risks.
    share_listed double, -- Listed over people.
    share_listed_low double, -- The low end of its 95% interval.
    share_listed_high double, -- Its high end.
    recall double, -- The share of the group's events that are among its listed.
    recall_low double, -- The low end of its 95% interval.
    recall_high double, -- Its high end.
    precision double, -- The share of the group's listed who have the event.
    precision_low double, -- The low end of its 95% interval.
    precision_high double, -- Its high end.
    observed_expected double, -- Events over predicted events. NULL if expected.
    observed_expected_low double, -- The low end of its 95% interval.
    observed_expected_high double, -- Its high end.
    recall_gap varchar, -- lower or higher, if recall differs from the rest's beyond chance.
    precision_gap varchar, -- The same for precision.
    calibration_gap varchar -- The same for events over predicted events.
);
