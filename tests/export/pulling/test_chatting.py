"""A conversation with a model that has a chat template."""

import pytest

import seqdeck
from seqdeck.engine.errors import SeqdeckError
from seqdeck.engine.text.chat import Message, rendered
from seqdeck.export.runtime.backend import OnnxStepper
from seqdeck.tui.chat.conversation import Conversation
from tests.support.pilot import using
from tests.support.pretrained import Reference, auto_class
from tests.tui.chat.test_conversation import said


@pytest.fixture
def chat(here):
    chat = Conversation(device="cpu", threads=1)
    assert "/system instructs it" in " ".join(said(chat, "/set max-tokens 5", f"/model {here('llama')}").split())
    return chat


def reply(reference, messages):
    inputs = reference.tokenizer.apply_chat_template(messages, add_generation_prompt=True, return_tensors="pt")
    written = reference.model.generate(**inputs, max_new_tokens=5, do_sample=False)[0, inputs.input_ids.shape[1] :]
    return reference.tokenizer.decode(written, skip_special_tokens=True)


def test_each_reply_is_transformers_and_what_was_read_is_not_read_again(chat, made, monkeypatch):
    fed, step = [], OnnxStepper.step
    monkeypatch.setattr(OnnxStepper, "step", lambda self, ids, state: fed.append(ids.size) or step(self, ids, state))
    reference, messages = Reference(made("llama")[0], auto_class("llama")), [{"role": "system", "content": "Be brief."}]
    said(chat, "/system Be brief.")
    for entry in ("Hello", "two\nlines", "Bye"):
        fed.clear()
        said(chat, entry)
        messages.append({"role": "user", "content": entry})
        assert chat.last.answer.output == reply(reference, messages)
        messages.append({"role": "assistant", "content": chat.last.answer.output})
    assert sum(fed) < len(chat.last.answer.trace.plan.prompts[0].prefix) / 2


def test_retry_and_steer_replace_the_last_reply_and_clear_and_raw_do_without_it(chat):
    said(chat, "/system Be brief.", "Hello")
    first = chat.last.answer.output
    said(chat, "/retry", "/steer 1 potato")
    assert chat.dialogue.messages == [Message("user", "Hello"), Message("assistant", chat.last.answer.output)]
    assert "potato" in chat.last.answer.output
    said(chat, "/raw", "Hello")
    assert chat.last.answer.output.startswith("Hello") and len(chat.dialogue.messages) == 2
    said(chat, "/raw off", "/clear", "Hello")
    assert chat.last.answer.output == first
    assert "has no chat template" in said(chat, "/model continue", "/system Be brief.")


def test_the_oldest_messages_go_when_the_context_is_full(here):
    chat = seqdeck.load(here("llama"), device="cpu").chat("Be brief.")
    answers = [chat(f"Question {number}", max_tokens=5) for number in range(6)]
    assert not answers[0].notes and "were left out" in answers[-1].notes[0] and len(chat.messages) == 12
    with pytest.raises(seqdeck.UsageError, match="reads at most 160"):
        chat("z" * 200)


@pytest.mark.parametrize("template", ["{{ ''.__class__.__mro__ }}", "{{ messages.append(1) }}", "{% include 'a' %}"])
def test_a_template_stays_in_its_sandbox(template):
    with pytest.raises(SeqdeckError, match="chat template failed"):
        rendered(template, [Message("user", "Hello")], {})


async def test_the_picker_offers_pulled_models_and_a_pull_that_can_be_cancelled(here, made, home):
    here("bert")
    async with using() as user:
        await user.press("ctrl+o")
        await user.see("bert", "any model from Hugging Face")
        await user.click("pull…")
        await user.see("/pull hf:")
        user.app.chat.prompt.fill(f"/pull {made('llama')[0]}")
        await user.press("enter")
        await user.see("Loading transformers…")
        await user.press("escape")
        await user.see("Cancelled.")
    assert [path.name for path in (home / "models").iterdir() if path.name != ".lock"] == ["bert"]
