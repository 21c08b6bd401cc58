"""Settings are checked at the door, without PyTorch, and stored without loss."""

import json
import subprocess
import sys
from contextlib import suppress
from dataclasses import asdict

import pytest
from hypothesis import given
from hypothesis import strategies as st

from seqdeck.engine.config.settings import Settings
from seqdeck.engine.errors import SeqdeckError, UsageError
from seqdeck.engine.tasks import TASKS

PRESETS = {f"{task.name} {preset.name}": preset.settings for task in TASKS.values() for preset in task.presets}


def stored(settings):
    return json.loads(json.dumps(asdict(settings)))


@pytest.mark.parametrize("name", PRESETS)
def test_a_preset_is_sound_and_comes_back_from_json(name):
    settings = PRESETS[name]
    assert Settings.from_dict(stored(settings)) == settings == settings.changed([])


@pytest.mark.parametrize("name", PRESETS)
def test_no_size_of_a_model_can_be_huge(name):
    settings = PRESETS[name]
    for key, value in asdict(settings.model).items():
        if type(value) is int:
            with pytest.raises(UsageError):
                settings.changed([f"{key}={10**7}", *(["layers=2"] if key == "dilation" else [])])


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("translate default", "width=63", "multiple of twice the heads"),
        ("translate default", "heads=0", "at least 1"),
        ("translate default", "width=10000000", "over 500,000,000 parameters"),
        ("translate attention", "cell=gur", "no cell 'gur'"),
        ("tag default", "dropout=1", "below 1"),
        ("continue default", "context=2", "from 8 to 1,000"),
    ],
)
def test_an_impossible_model_is_refused_by_its_cause(name, change, message):
    with pytest.raises(UsageError, match=message):
        PRESETS[name].changed([change])


@given(
    st.data(), st.sampled_from(list(PRESETS.values())), st.integers(-2, 70) | st.integers() | st.floats() | st.text()
)
def test_any_assignment_is_refused_or_survives_storage(data, settings, value):
    with suppress(UsageError):
        changed = settings.changed([f"{data.draw(st.sampled_from(list(settings.flat())))}={value}"])
        assert Settings.from_dict(stored(changed)) == changed


def test_a_setting_is_offered_only_where_it_is_used():
    for key, task in (("hiding", "tag"), ("splitting", "translate")):
        offered = {name for name, settings in PRESETS.items() if key in settings.flat()}
        assert offered == {f"{task} {preset}" for preset in ("default", "large", "tiny")}


@pytest.mark.parametrize("name", PRESETS)
def test_format_1_had_both_for_every_model(name):
    old = stored(PRESETS[name])
    old["training"] = {"hiding": 0.0, "splitting": 0.0} | old["training"]
    assert Settings.from_dict(old) == PRESETS[name]


def test_a_run_that_failed_on_its_sizes_opens_and_an_unknown_family_is_named():
    old = stored(PRESETS["reverse default"])
    old["model"]["width"] = 63
    assert Settings.from_dict(old).model.width == 63
    with pytest.raises(SeqdeckError, match="no model family 'future'"):
        Settings.from_dict(old | {"family": "future"})


def test_checking_imports_no_torch():
    code = "import sys, seqdeck.engine.config.presets as p\n"
    code += "p.TAG[0].settings.changed(['width=8']); sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.mark.parametrize(
    ("task", "preset", "family"),
    [
        ("reverse", "gru", "recurrent_pair"),
        ("continue", "lstm", "recurrent_writer"),
        ("continue", "window", "window_writer"),
    ],
)
def test_a_family_opens_by_its_name_in_format_1(task, preset, family):
    settings = TASKS[task].preset(preset).settings
    assert Settings.from_dict(stored(settings) | {"family": family}) == settings
