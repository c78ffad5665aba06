-- A model's health, and plans that are adjusted to it.

-- One row per scoring run with outcomes: how its risks did among people who were not contacted.
create table health (
    run_id varchar not null, -- The outcomes run that last measured it.
    scores_run_id varchar not null, -- The scoring run.
    as_of date not null, -- The scores' day or, if they have none, their list's.
    model_id varchar not null, -- The model that made the scores.
    people double not null, -- People with a known outcome. Controls stand for the contacts.
    events double not null, -- Their events, had no one been contacted.
    expected double not null, -- The sum of their risks.
    observed_expected double, -- Events over expected.
    observed_expected_low double, -- The low end of its 95% interval.
    observed_expected_high double, -- Its high end.
    observed_expected_held_out double, -- The same on held-out rows, in the same parts of the ranking.
    roc_auc double, -- The chance that someone with the event had a higher risk than someone without.
    roc_auc_low double, -- The low end of its 95% interval.
    roc_auc_high double, -- Its high end.
    roc_auc_held_out double, -- The same on held-out rows, in the same parts of the ranking.
    lift double, -- The rate in the top tenth of these people, over the rate among all of them.
    lift_low double, -- The low end of its 95% interval.
    lift_high double, -- Its high end.
    lift_held_out double, -- The same on held-out rows, in the same parts of the ranking.
    covered double not null, -- The share of everyone scored whom these people stand for.
    unmatched_contacts bigint not null, -- Contacts left out, as no control stands for them.
    new_share double not null, -- The share of its events that no earlier row has counted.
    pooled_runs integer not null, -- Scoring runs behind the verdict: over 1 if it alone had too few.
    verdict varchar not null -- steady, rate moved, worse or too few.
);

-- One row per row of health and narrow bin of risk. Later plans are adjusted from these.
create table health_bins (
    run_id varchar not null, -- The outcomes run.
    risk double not null, -- The mean risk in the bin.
    people double not null, -- People in it, counted as in health.
    events double not null, -- Their events.
    dispersion double not null -- The variance of the events, over that of a plain count.
);

alter table holdout_risks add column person_number bigint;
comment on column holdout_risks.person_number is 'The same for the rows of one person.';
alter table campaigns add column adjusted_to varchar;
comment on column campaigns.adjusted_to is
'What the risks behind its figures were adjusted to: holdout or outcomes. NULL if they were not.';
alter table campaigns add column adjusted_through date;
comment on column campaigns.adjusted_through is 'The as_of of the newest outcomes behind that.';
alter table campaigns add column unadjusted_events double;
comment on column campaigns.unadjusted_events is 'The sum of the contact arm''s stored risks.';
comment on column campaigns.expected_events is 'The sum of the contact arm''s risks, as adjusted.';
comment on column budgets.expected_events is 'The sum of the contacts'' risks, as adjusted.';
