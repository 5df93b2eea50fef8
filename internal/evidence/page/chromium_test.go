//go:build unix

package page

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/forgerig/forgerig/internal/evidence/report"
)

const shownNames = `[...document.querySelectorAll(".case:not([hidden]) h2")].map((h) => h.textContent).join()`

func TestInChromium(t *testing.T) {
	b := startBrowser(t)
	html, err := OfTriage(sampleTriage(t), "en")
	require.NoError(t, err)
	run := func(name string, test func(t *testing.T)) {
		t.Run(name, func(t *testing.T) {
			b.t = t
			b.emulate(1280, "light")
			test(t)
			assert.Empty(t, b.errors)
			assert.Len(t, b.requests, 1, "the page loads nothing but itself")
		})
	}

	run("verdict first, then the failing line", func(t *testing.T) {
		b.open(html)
		assert.Equal(t, "Fail 1 new failure", b.eval(`document.body.firstElementChild.firstElementChild.textContent`).Str)
		assert.Equal(t, "review,busier,quiet", b.eval(shownNames).Str)
		assert.Equal(t, "ledger has github POST", b.eval(`document.querySelector(".script .failed code").innerText`).Str)
		assert.Equal(t, "fault 502 github POST", b.eval(`document.querySelector(".fault").innerText`).Str)
	})

	run("keyboard", func(t *testing.T) {
		b.open(html)
		b.press("/", "q", "u", "i")
		assert.Equal(t, "quiet", b.eval(shownNames).Str)
		b.press("Tab", "Enter", "Tab", "Enter")
		assert.Contains(t, b.eval(`document.querySelector(".call[open] .exchange").innerText`).Str, `"asked": true`)

		b.open(html)
		b.press("Tab", "Tab", "Tab", "Tab", "Tab", "Enter")
		assert.Equal(t, "1 traffic changed", b.eval(`document.querySelector("[aria-pressed=true]").textContent`).Str)
		assert.Equal(t, "busier", b.eval(shownNames).Str)
	})

	run("light and dark", func(t *testing.T) {
		const background = `getComputedStyle(document.body).backgroundColor`
		b.open(html)
		light := b.eval(background).Str
		b.emulate(1280, "dark")
		assert.NotEqual(t, light, b.eval(background).Str)
		b.press("Tab", "Enter")
		assert.Equal(t, light, b.eval(background).Str)
	})

	run("narrow screen", func(t *testing.T) {
		b.emulate(320, "light")
		b.open(html)
		b.eval(`document.querySelectorAll("details").forEach((d) => d.open = true)`)
		assert.Empty(t, b.eval(`[...document.querySelectorAll("body *")].filter((e) => e.getBoundingClientRect().right > 320).map((e) => e.outerHTML).join()`).Str)
	})

	run("text stays text", func(t *testing.T) {
		const hostile = `</noscript></script></pre>"'><img id=injected src=x onerror=alert(1)><!--`
		page, err := OfRun(report.New(hostile, []report.Case{caseOfText(hostile)}))
		require.NoError(t, err)
		b.open(page)
		assert.Zero(t, b.eval(`document.querySelectorAll("img").length`).Int())
		for _, selector := range []string{"h2", ".message", ".script code", ".fault", ".log pre"} {
			assert.Equal(t, hostile, b.eval(fmt.Sprintf(`document.querySelector(%q).textContent`, selector)).Str, selector)
		}
	})

	run("2000 scenarios", func(t *testing.T) {
		page, err := OfRun(manyScenarios(2000))
		require.NoError(t, err)
		b.open(page)
		assert.Less(t, b.eval(`document.querySelectorAll("*").length`).Int(), int64(10*2000), "details are not built before they are opened")
		b.press("/", "1", "9", "9", "9", "Tab", "Enter")
		assert.EqualValues(t, 4, b.eval(`document.querySelectorAll(".call").length`).Int())
		t.Logf("%d bytes, loaded in %.0f ms", len(page), b.eval(`performance.getEntriesByType("navigation")[0].duration`).Float())
	})

	run("scripts off", func(t *testing.T) {
		b.call("Emulation.setScriptExecutionDisabled", params{"value": true})
		b.open(html)
		shown := b.call("Runtime.evaluate", params{"expression": `document.querySelector(".script .failed code").textContent`})
		assert.Equal(t, "ledger has github POST", shown.Get("result.value").Str)
	})
}
