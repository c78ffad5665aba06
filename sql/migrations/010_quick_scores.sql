-- Names each column's compression. Trying every kind took DuckDB half of a large publish.
-- noqa: disable=PRS
alter table scores rename to earlier_scores;

-- One row per scoring run and entity.
create table scores (
    run_id varchar not null using compression dictionary, -- The scoring run.
    entity_id varchar not null using compression fsst, -- The id, as in the source.
    risk double not null using compression uncompressed, -- The probability of the event.
    stratum decimal(7, 6) using compression rle -- The smallest top fraction whose min_risk the risk reaches.
);

insert into scores select * from earlier_scores;
drop table earlier_scores;
