-- Events to cause, trials, and effects that control arms update.

alter table campaigns add column goal varchar default 'prevent';
comment on column campaigns.goal is 'prevent, or cause: its events are then gained.';
alter table budgets add column goal varchar default 'prevent';
comment on column budgets.goal is 'prevent, or cause: its events are then gained.';
alter table budget_curves add column goal varchar default 'prevent';
comment on column budget_curves.goal is 'prevent, or cause: its events are then gained.';
alter table effects add column goal varchar default 'prevent';
comment on column effects.goal is 'prevent, or cause: each drop is then a rise.';

alter table targets add column effect double;
comment on column targets.effect is 'The expected change in probability. Help is positive.';
alter table budgets add column effect_basis varchar default 'assumed';
comment on column budgets.effect_basis is 'assumed, control_arms or trial.';
alter table campaigns add column effect_basis varchar default 'assumed';
comment on column campaigns.effect_basis is 'assumed, control_arms, trial, or mixed.';
alter table campaigns add column is_tailored boolean;
comment on column campaigns.is_tailored is 'Whether more than risk decided who is listed.';
alter table campaigns add column best_by_risk varchar;
comment on column campaigns.best_by_risk is 'With a trial: the best intervention to give by risk.';
alter table campaigns add column events_prevented_by_risk double;
comment on column campaigns.events_prevented_by_risk is 'What the same money does with that.';
comment on column campaigns.bound is
'What ended the list: budget, contacts, recall, value, capacity, quotas, eligible or effect.';

-- One row per training run on a trial.
create table trials (
    run_id varchar not null, -- The training run.
    arm_column varchar not null, -- The column of history that holds each row's arm.
    goal varchar not null, -- prevent or cause.
    model varchar not null -- Each arm's effects and their held-out evidence, as JSON.
);

-- One row per training run and arm of its trial.
create table trial_arms (
    run_id varchar not null, -- The training run.
    arm varchar not null, -- The arm, as history spells it.
    is_control boolean not null, -- Whether it is the control arm, which has no effect of its own.
    goal varchar not null, -- prevent or cause.
    people bigint not null, -- Its labelled rows, or the people whom they stand for.
    events bigint not null, -- The cases among them.
    odds_ratio double, -- Against the control arm, at equal risk, taken as the same for everyone.
    odds_ratio_low double, -- The low end of its 95% interval.
    odds_ratio_high double, -- Its high end.
    effect double, -- The change in the event rate if everyone got it. Help is positive.
    effect_low double, -- The low end of its 95% interval.
    effect_high double, -- Its high end.
    shape varchar, -- What its odds ratio was found to vary with: nothing, risk or features.
    varies_with varchar -- Their names.
);

-- One row per training run, arm, ranking and top fraction of held-out rows.
create table trial_gains (
    run_id varchar not null, -- The training run.
    arm varchar not null, -- The arm.
    ranking varchar not null, -- effect, risk or random.
    top_fraction decimal(7, 6) not null, -- The share of people, from the top of that ranking.
    effect double not null, -- The change in their event rate. Help is positive.
    effect_low double not null, -- The low end of its 95% interval.
    effect_high double not null -- Its high end.
);

-- One row per planning run, campaign that learns, and intervention with a typed efficacy.
create table effect_updates (
    run_id varchar not null, -- The planning run.
    campaign varchar not null, -- The campaign's name.
    intervention varchar not null, -- The intervention's name.
    lists integer not null, -- The measured lists that had it in both arms.
    contact_people bigint not null, -- People who got it, and whose outcome is known.
    contact_events bigint not null, -- Events among them.
    control_people bigint not null, -- Controls who would have got it, and whose outcome is known.
    control_events bigint not null, -- Events among them.
    assumed double not null, -- Reach times participation times efficacy, as typed.
    measured double, -- The relative change in events among those contacted. Help is positive.
    measured_low double, -- The low end of its 95% interval.
    measured_high double, -- Its high end.
    used double not null, -- The effect that the plan used: the assumed, updated by the measured.
    used_low double, -- The low end of its 95% interval, once anything is measured.
    used_high double -- Its high end.
);
