-- A month's outcomes are set against how the model ranked people within each held-out period.

alter table holdout_risks add column period integer;
comment on column holdout_risks.period is
'If a later period was held out: the same for the rows of one snapshot, or of about a month.';
