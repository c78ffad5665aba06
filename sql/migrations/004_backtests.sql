-- One row per backtest, day and ranking.
create table backtests (
    run_id varchar not null, -- The backtest run.
    as_of date not null, -- The day of the list.
    ranking varchar not null, -- model, random, or the name of a rank_by rule.
    people bigint not null, -- Those who could be listed on the day.
    events bigint not null, -- Those of them who turned out to be cases.
    listed bigint not null, -- The people on the list.
    found double not null, -- The cases among them. A tie at the cut shares its cases pro rata.
    expected double not null, -- The sum of the model's risks of the people on the list.
    trained_as_of date not null, -- The day as of which the model was trained.
    model_name varchar not null -- The candidate that was selected then.
);

-- One row per backtest and ranking that the model is compared with.
create table backtest_gains (
    run_id varchar not null, -- The backtest run.
    ranking varchar not null, -- random, or the name of a rank_by rule.
    position integer not null, -- Its place among them, from 1. Random choice is last.
    gain double not null, -- The events that the model found over all days, less this ranking's.
    gain_low double not null, -- The low end of its paired 95% interval.
    gain_high double not null -- The high end.
);

comment on column runs.flow is 'train, score, plan, outcomes or backtest.';
comment on column runs.as_of is 'The day that it acted as on, if it was given one or has a timeline.';
