import torch

from seqdeck.engine import models
from seqdeck.engine.tasks import TASKS
from seqdeck.engine.tokenizers import Characters


@torch.no_grad()
def test_past_its_window_the_cache_gives_what_the_whole_pass_does():
    torch.manual_seed(0)
    settings = TASKS["continue"].preset("tiny").settings.changed(["context=8"])
    network = models.build(settings, Characters.fit(["abcdef"])).eval()
    for weight in network.parameters():
        weight.normal_(std=0.3)
    tokens, source = torch.randint(4, 10, (1, 20)), torch.zeros(1, 1, dtype=torch.long)
    whole, state = network.step(tokens, network.start(source))[0], network.start(source)
    for column in range(20):
        log_probs, changed = network.step(tokens[:, column, None], state)
        state |= changed
        torch.testing.assert_close(log_probs[:, 0], whole[:, column], atol=1e-4, rtol=0)
