import threading

from textual.app import App
from textual.widgets import Static

from seqdeck.tui.app.background import after_layout, in_background


async def test_nothing_is_drawn_on_a_widget_that_has_gone():
    app, may_end, drawn = App(), threading.Event(), []
    async with app.run_test() as pilot:
        await app.mount(stays := Static(), goes := Static())
        in_background(goes, may_end.wait, lambda _: drawn.append("gone"))
        in_background(stays, may_end.wait, lambda _: drawn.append("there"))
        await pilot.pause()
        removal = goes.remove()
        after_layout(goes, lambda: drawn.append("gone"))
        await removal
        may_end.set()
        while not drawn:
            await pilot.pause(0.02)
        await pilot.pause(0.05)
    assert drawn == ["there"]
