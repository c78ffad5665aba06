-- Empties a person's sampled rows. They stay in place, since held-out risks have no id and are
-- matched to a run's sample by their order. The day becomes the last on its side of the hold-out.
update samples set
    entity_id = '',
    row_digest = null,
    observed_at = (
        select max(others.observed_at)
        from samples as others
        inner join models on others.run_id = models.run_id
        where
            others.run_id = samples.run_id
            and (others.observed_at >= models.holdout_from)
            is not distinct from (samples.observed_at >= models.holdout_from)
    )
where {is_theirs}
