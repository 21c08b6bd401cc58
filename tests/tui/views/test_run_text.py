"""How a run's end is put in words."""

from seqdeck.engine.runs.events import Ended, Stepped, Validated
from seqdeck.engine.runs.run import Run
from seqdeck.engine.runs.spec import Spec
from seqdeck.engine.tasks import TASKS
from seqdeck.tui.views.run_text import ending, went_well


def finished(*validations, seconds=18):
    """A default reverser, which has 18 seconds. Each validation is (step, loss, exact match)."""
    preset, run = TASKS["reverse"].preset("default"), Run.claim("run", task="reverse")
    with run.writing(Spec(task="reverse", preset="default", settings=preset.settings, budget=preset.budget)):
        for step, loss, right in validations:
            pace = {"epoch": 1, "progress": 1, "learning_rate": 0, "gradient_norm": 1, "tokens_per_second": 1}
            run.append(Stepped(step=step, seconds=seconds, loss=loss, **pace))
            best = run.history.best is None or right >= run.history.best.metrics["exact_match"]
            metrics = {"exact_match": right}
            run.append(Validated(step=step, seconds=seconds, loss=loss, metrics=metrics, samples=[], best=best))
        run.append(Ended(state="finished"))
    return run


def test_a_run_that_the_clock_cut_short_says_so_and_how_to_go_on():
    run = finished((0, 4.0, 0.0), (40, 3.0, 0.0))
    assert "Time ran out after 40 steps" in ending(run) and "seqdeck resume run --minutes 2" in ending(run)
    assert not went_well(run)


def test_a_run_that_learnt_in_its_time_just_finishes():
    run = finished((0, 4.0, 0.0), (900, 0.01, 0.998))
    assert ending(run) == "run finished. Best exact match 99.80%, at step 900." and went_well(run)


def test_a_run_that_ended_before_its_time_does_not_blame_the_clock():
    run = finished((0, 4.0, 0.0), (3000, 3.0, 0.0), seconds=9)
    assert "Time ran out" not in ending(run) and not went_well(run)


def test_a_rising_loss_is_overfitting_when_the_score_stopped_too():
    assert "It overfitted: validation loss rose" in ending(finished((0, 4, 0.0), (500, 1, 0.7), (900, 2, 0.6)))


def test_a_rising_loss_is_not_overfitting_while_the_score_rises():
    said = ending(finished((0, 4, 0.0), (500, 1, 0.6), (900, 2, 0.8)))
    assert "overfitted" not in said and "exact match went on improving" in said
