-- What a list's contacts have in common, and whom a trial's interventions suit.

-- One row per planning run, campaign and reason that at least 5 contacts are given.
create table common_reasons (
    run_id varchar not null, -- The planning run.
    campaign varchar not null, -- The campaign's name.
    feature varchar not null, -- The feature.
    text varchar not null, -- The reason with its value. High numbers are one, and low ones another.
    people bigint not null -- Contacts who have it among their reasons.
);

-- One row per planning run, intervention of a campaign that rests on a trial, and condition.
create table recipients (
    run_id varchar not null, -- The planning run.
    campaign varchar not null, -- The campaign's name.
    intervention varchar not null, -- The intervention's name.
    position integer not null, -- From 1, the condition that best tells its people from the others.
    text varchar not null, -- The condition in words. It describes the list, and did not make it.
    share double not null, -- The share of the intervention's contacts who meet it.
    others varchar not null, -- contacts, if some get another intervention, or else everyone.
    share_of_others double not null -- The share of those others who meet it.
);

alter table trial_arms add column works_best_where varchar;
comment on column trial_arms.works_best_where is 'If its shape is features: whom it helps most.';
alter table budgets add column events_prevented_alone double;
comment on column budgets.events_prevented_alone is
'With a trial and a choice of interventions: what a plan with only this one would do, if any can.';
comment on column drivers.mean_contribution is 'Its mean contribution over the contacts, in logits.';
comment on column drivers.people is 'Contacts who have it among their reasons.';
comment on column reasons.contribution is
'Its Shapley value against the people scored with it, in logits.';
