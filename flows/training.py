"""history ─ count ─ check ─ sample ─ fit ─ correct ─ evaluate ─► models, metrics, lift_strata"""

from pathlib import Path

from prefect import flow

from risklist.tasks.runs.finishing import publish
from risklist.tasks.runs.session import flow_session, read_study
from risklist.tasks.store.models import champion_of
from risklist.tasks.train.fitting import fit_candidate, select_model, warn_of_leaks
from risklist.tasks.train.history import check_labels, count_labels, open_history
from risklist.tasks.train.promotion import decide_promotion, find_rival
from risklist.tasks.train.sampling import check_sample, draw_sample


@flow(name="risklist-train")
def train(study: Path, accept_drift: bool = False) -> str:
    """Fit the study's candidates on its history and select one. Returns the run's id."""
    with flow_session(read_study(study, accept_drift=accept_drift), "train") as run:
        history = open_history(run)
        if not run.take_over(history.fingerprint, champion_of(run.study)):
            counts = count_labels(run, history)
            check_labels(run, history, counts)
            sample = draw_sample(run, history, counts)
            check_sample(run, sample)
            rival = find_rival(run, sample)
            warn_of_leaks(run, sample)
            fits = [fit_candidate(run, sample, own) for own in run.study.model.candidates]
            selected = select_model(run, sample, fits)
            decide_promotion(run, sample, selected, rival)
        publish(run)
    return run.run_id
