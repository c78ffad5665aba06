-- The comments above a table and beside its columns become their COMMENTs.
-- A released migration never changes: add the next one.
-- No column is a list or a map: DuckDB 1.0 cannot read one that 2.0 wrote with no elements.

-- One row per migration that this file has had.
create table schema_version (
    version integer not null, -- The migration's number.
    applied_at timestamp not null -- When it was applied, in UTC.
);

-- One row per flow run.
create table runs (
    run_id varchar not null, -- The run.
    study varchar not null, -- The study's name.
    flow varchar not null, -- train, score, plan or outcomes.
    status varchar not null, -- running, succeeded or failed.
    started_at timestamp not null, -- When the run began, in UTC.
    finished_at timestamp, -- When it was published or found failed, in UTC.
    error varchar, -- Why it failed.
    warnings json, -- What it warned of: a JSON array, which the view gives as a list.
    model_id varchar, -- The model that it selected, or whose scores it made or used.
    scores_run_id varchar, -- The scoring run that a plan or outcomes run used.
    as_of date, -- The date that a plan was made for, if one was given.
    source varchar, -- The history, population or outcomes that it read.
    source_fingerprint varchar, -- Differs when the source may have changed.
    people bigint, -- Rows of history, or people scored.
    cases bigint, -- Those of them who are known to be cases.
    unknown_labels bigint, -- Those of them whose label is unknown.
    settings varchar, -- The study's settings, defaults included, as JSON.
    versions varchar, -- The versions of risklist and its main libraries, as JSON.
    prefect_run_id varchar -- The id of the flow run in Prefect.
);

-- One row per run and expectation.
create table checks (
    run_id varchar not null, -- The run.
    name varchar not null, -- The check, followed by a colon and the feature if it is about one.
    passed boolean not null, -- Whether the observed value met the expectation.
    observed double, -- What was measured.
    expected varchar, -- The range that it had to lie in.
    severity varchar not null, -- fail if missing the range stops the run, else warn.
    message varchar -- The finding and the mend, if it did not pass.
);

-- One row per fitted candidate.
create table models (
    model_id varchar not null, -- The model.
    run_id varchar not null, -- The training run.
    name varchar not null, -- The candidate's name in the study.
    sample_rate double not null, -- The share of cases in the sample.
    population_rate double not null, -- The share of cases in the population, counted or declared.
    is_selected boolean not null, -- Whether it had its run's lowest held-out log-loss.
    has_skill boolean not null, -- Whether its held-out log-loss is clearly below a constant's.
    estimator varchar not null, -- logistic, boosted_trees, rule or an import path.
    correction varchar not null, -- shift, weights or none.
    resampler varchar, -- The resampler, if any.
    params varchar not null, -- The parameters that were set or tuned, as JSON.
    holdout_from date, -- The first held-out day if validation was out of time, else NULL.
    features varchar not null, -- Each feature's name, kind and categories, as JSON.
    profile varchar not null, -- Each feature's population-weighted distribution, as JSON.
    model varchar not null -- The model itself, as JSON.
);

-- One row per change of a study's champion, the model that scores.
create table promotions (
    study varchar not null, -- The study's name.
    model_id varchar not null, -- The new champion.
    previous_model_id varchar, -- The champion before it.
    run_id varchar, -- The training run that promoted it, or NULL if a person did.
    reason varchar not null, -- Why it was promoted.
    promoted_at timestamp not null -- When, in UTC.
);

-- One row per training run and sampled row of history.
create table samples (
    run_id varchar not null, -- The training run.
    entity_id varchar not null, -- The id, as in the source.
    observed_at timestamp, -- The row's data.time.
    row_digest varchar, -- Stands for the row's features, if the study has no id.
    is_case boolean not null -- Whether it is a case.
);

-- One row per model and held-out row.
create table holdout_risks (
    run_id varchar not null, -- The training run.
    model_id varchar not null, -- The model.
    is_case boolean not null, -- Whether the row is a case.
    weight double not null, -- How many people of the population it stands for.
    risk double not null -- Its risk, from a fit that did not see it.
);

-- One row per model and metric, on held-out rows weighted to the population.
create table metrics (
    run_id varchar not null, -- The training run.
    model_id varchar not null, -- The model.
    is_selected boolean not null, -- Whether the run selected the model.
    metric varchar not null, -- roc_auc, log_loss, brier_score and so on.
    value double -- The figure.
);

-- One row per model and coefficient or feature.
create table importances (
    run_id varchar not null, -- The training run.
    model_id varchar not null, -- The model.
    feature varchar not null, -- The feature.
    level varchar, -- A coefficient's category, (other) or (missing).
    kind varchar not null, -- coefficient or permutation.
    value double -- Logits (for a number, per standard deviation), or the rise in log-loss.
);

-- One row per run, model, basis and top fraction.
create table lift_strata (
    run_id varchar not null, -- The run.
    model_id varchar not null, -- The model.
    basis varchar not null, -- holdout (unseen rows), expected (summed risks) or observed (later).
    top_fraction decimal(7, 6) not null, -- The share of people, from the highest risk down.
    people double, -- People in the top fraction. If observed, those whose outcome is known.
    events double, -- Events among them.
    precision double, -- Events over people.
    recall double, -- Their share of all events.
    lift double, -- Precision over the rate among everyone.
    lift_low double, -- The low end of the 95% interval on lift. NULL if expected.
    lift_high double, -- Its high end.
    min_risk double, -- The lowest risk in the top fraction.
    band_people double, -- People in the band between the previous top fraction and this one.
    band_events double, -- Events in the band.
    band_precision double, -- Precision in the band.
    band_lift double, -- Lift in the band.
    band_lift_low double, -- The low end of the 95% interval on the band's lift.
    band_lift_high double, -- Its high end.
    predicted_events double -- If observed, the sum of the same people's risks.
);

-- One row per run, model, basis and bin of risk.
create table calibration (
    run_id varchar not null, -- The run.
    model_id varchar not null, -- The model.
    basis varchar not null, -- holdout or observed.
    bin integer not null, -- From 1, the lowest risks. Bins hold equal expected events.
    min_risk double, -- The lowest risk in the bin.
    max_risk double, -- The highest.
    people double, -- People in the bin.
    events double, -- Events among them.
    mean_risk double, -- Their mean risk.
    uncorrected_risk double, -- If holdout, their mean risk at the sample's rate.
    observed_rate double, -- Events over people.
    observed_rate_low double, -- The low end of its 95% interval.
    observed_rate_high double -- Its high end.
);

-- One row per training run, candidate that was not selected, and top fraction.
create table comparisons (
    run_id varchar not null, -- The training run.
    model_id varchar not null, -- The selected model.
    other_model_id varchar not null, -- The other candidate.
    top_fraction decimal(7, 6) not null, -- Where they are compared.
    lift_difference double, -- The selected model's held-out lift less the other's.
    lift_difference_low double, -- The low end of its paired 95% interval.
    lift_difference_high double -- Its high end. An interval that holds 0 means noise.
);

-- One row per model and point on its held-out ROC and precision-recall curves.
create table curves (
    run_id varchar not null, -- The training run.
    model_id varchar not null, -- The model.
    share double not null, -- The share of people, from the highest risk down.
    precision double, -- The share of them who are cases.
    recall double, -- Their share of all cases.
    false_positive_rate double -- Their share of all controls.
);

-- One row per scoring run and entity.
create table scores (
    run_id varchar not null, -- The scoring run.
    entity_id varchar not null, -- The id, as in the source.
    risk double not null, -- The probability of the event.
    stratum decimal(7, 6) -- The smallest top fraction whose min_risk the risk reaches.
);

-- One row per planning run and campaign.
create table campaigns (
    run_id varchar not null, -- The planning run.
    campaign varchar not null, -- The campaign's name.
    position integer not null, -- Its place in the study, from 1.
    bound varchar not null, -- What ended the list: budget, contacts, recall, value, capacity, eligible.
    budget decimal(18, 4), -- The budget, if it has one.
    value decimal(18, 4), -- The assumed value of a prevented event, if it has one.
    eligible bigint not null, -- People left after every exclusion.
    contacted bigint not null, -- People in the contact arm.
    controls bigint not null, -- People in the control arm.
    cost decimal(28, 4) not null, -- What the contacts cost.
    min_risk double, -- The lowest risk that is contacted.
    expected_events double, -- The sum of the contact arm's risks.
    events_prevented double, -- Events that the contacts are expected to prevent.
    events_prevented_low double, -- The low end of its 95% interval, given the assumed effects.
    events_prevented_high double, -- Its high end.
    events_prevented_at_random double, -- The most that the same money prevents with no ranking.
    cost_per_event_prevented decimal(38, 4), -- Cost over events prevented.
    net_value decimal(38, 4), -- The value of the events prevented, less cost.
    detectable_drop double -- The least drop in the event rate that the control arm could show.
);

-- One row per planning run, campaign and reason for leaving people out.
create table exclusions (
    run_id varchar not null, -- The planning run.
    campaign varchar not null, -- The campaign's name.
    reason varchar not null, -- The first to apply of ineligible, excluded, cooldown, other_campaign.
    people bigint not null -- Scored people left out for it.
);

-- One row per planning run, campaign and intervention.
create table budgets (
    run_id varchar not null, -- The planning run.
    campaign varchar not null, -- The campaign's name.
    intervention varchar not null, -- The intervention's name.
    contacted bigint not null, -- People who get it.
    cost decimal(28, 4) not null, -- What that costs.
    reached double, -- Contacted times reach.
    participating double, -- Reached times participation.
    expected_events double, -- The sum of the contacted people's risks.
    events_prevented double, -- Expected events times reach, participation and efficacy.
    events_prevented_low double, -- The low end of its 95% interval, given the assumed effect.
    events_prevented_high double, -- Its high end.
    cost_per_event_prevented decimal(38, 4), -- Cost over events prevented.
    net_value decimal(38, 4), -- The value of the events prevented, less cost.
    min_risk double, -- The lowest risk that gets it.
    unit_cost decimal(18, 4) not null, -- The cost of one contact.
    reach double not null, -- The assumed share of contacts that get through.
    participation double not null, -- The assumed share of those reached who take part.
    efficacy double not null -- The assumed share of participants' events that is prevented.
);

-- One row per planning run, campaign and spending level.
create table budget_curves (
    run_id varchar not null, -- The planning run.
    campaign varchar not null, -- The campaign's name.
    spend decimal(28, 4) not null, -- The money on offer. Only it and capacities bound this row.
    cost decimal(28, 4) not null, -- How much of it can be spent.
    contacted bigint not null, -- People that it would contact.
    events_prevented double, -- Events that it would prevent.
    events_prevented_low double, -- The low end of their 95% interval, given the assumed effects.
    events_prevented_high double, -- Its high end.
    events_prevented_at_random double -- The most that it would prevent with no ranking.
);

-- One row per planning run, campaign and listed entity.
create table targets (
    run_id varchar not null, -- The planning run.
    campaign varchar not null, -- The campaign's name.
    entity_id varchar not null, -- The id, as in the source.
    rank bigint not null, -- The place on the list, from 1, counting both arms.
    risk double not null, -- The probability of the event.
    intervention varchar not null, -- What the person gets or, as a control, would have got.
    arm varchar not null, -- contact, or control for those who must not be contacted.
    carry json -- The data.carry columns, as text: a JSON object, which the view gives as a map.
);

-- One row per campaign's list that was put to use. Only these start a cool-down.
create table used_lists (
    run_id varchar not null, -- The planning run.
    campaign varchar not null, -- The campaign's name.
    used_on date not null, -- The day from which the cool-down counts.
    recorded_at timestamp not null -- When the use was recorded, in UTC.
);

-- One row per outcomes run, campaign with a control arm, and scope.
create table effects (
    run_id varchar not null, -- The outcomes run.
    campaign varchar not null, -- The campaign's name.
    scope varchar not null, -- run for this list, or pooled for all of the campaign's lists so far.
    plan_run_id varchar, -- The planning run, unless pooled.
    lists integer not null, -- How many lists the row covers.
    contact_people bigint not null, -- People in the contact arm whose outcome is known.
    contact_events bigint not null, -- Events among them.
    control_people bigint not null, -- People in the control arm whose outcome is known.
    control_events bigint not null, -- Events among them.
    unknown_people bigint not null, -- Listed people whose outcome is unknown.
    rate_drop double, -- The control arm's event rate less the contact arm's, by intention to treat.
    rate_drop_low double, -- The low end of its 95% interval.
    rate_drop_high double, -- Its high end.
    assumed_rate_drop double, -- The drop that the plan assumed.
    assumed_rate double, -- The event rate that the plan expected without contact.
    verdict varchar not null -- What the figures show, in words.
);
