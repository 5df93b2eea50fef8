package inference_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/forgerig/forgerig/ledger"
	"github.com/forgerig/forgerig/stubs"
)

func saying(text string) string { return `{"role":"user","content":"` + text + `"}` }

func (r *rig) said(model string, messages ...string) string {
	r.t.Helper()
	return r.ok(chatURL, chat(model, "", messages...)).get("choices.0.message.content")
}

func TestScript_ChoosesByMatch(t *testing.T) {
	r := newRig(t, `
model:
  - {when: {result: '2'}, say: by result}
  - {when: {model: small-*, prompt: rude}, say: by both}
  - {when: {prompt: rude}, say: by prompt}
  - {say: first in order}
  - {say: second in order}`)
	assert.Equal(t, "by prompt", r.said("large", saying("be rude")))
	assert.Equal(t, "first in order", r.said("small-1", saying("2"), `{"role":"assistant","content":"rude"}`, hi))
	assert.Equal(t, "second in order", r.said("m", hi, bothCalls, chatResult, chatOther, `{"role":"assistant","content":"x"}`, hi), "only the latest results count")
	assert.Equal(t, "by result", r.said("m", hi, bothCalls, chatOther, chatResult))
	assert.Equal(t, "by both", r.said("small-1", `{"role":"system","content":"rude"}`, hi))
	assert.Empty(t, r.Unused())
}

func TestScript_MatchesResultsInEveryDialect(t *testing.T) {
	const result = `"say \"yes\"\nnow"`
	r := newRig(t, "model: [{when: {result: "+result+"}, say: Yes., repeat: true}]")
	r.ok(claudeURL, claude("", hi, assistant(useA), user(strings.Replace(resultA, `"1"`, `[{"type":"text","text":`+result+`}]`, 1))))
	r.ok(responsesURL, responses("", hi, functionCall, strings.Replace(functionOutput, `"1"`, result, 1)))
	r.ok(generateURL, gemini("", ask, oneCall, strings.Replace(oneResult, `"1"`, result, 1)))
	r.ok(generateURL, gemini("", ask, oneCall, strings.Replace(oneResult, `"1"`, `{"exit":0,"out":`+result+`}`, 1)))
}

func TestScript_ConcurrentAgentsKeepTheirOwnTurns(t *testing.T) {
	const agents, steps = 8, 20
	world := "model:\n"
	for i := range agents * steps {
		world += fmt.Sprintf("  - {when: {prompt: agent %d}, say: step %d}\n", i%agents, i/agents)
	}
	r := newRig(t, world)
	var group sync.WaitGroup
	for agent := range agents {
		group.Go(func() {
			for step := range steps {
				a := r.send(chatURL, chat("m", "", saying(fmt.Sprint("agent ", agent))))
				assert.Equal(t, fmt.Sprint("step ", step), a.get("choices.0.message.content"))
			}
		})
	}
	group.Wait()
	assert.Empty(t, r.Unused())
}

func TestScript_ConcurrentRequestsGetEachTurnOnce(t *testing.T) {
	r := newRig(t, "model:\n"+strings.Repeat("  - say: x\n", 64))
	var group sync.WaitGroup
	for range 64 {
		group.Go(func() { assert.Equal(t, http.StatusOK, r.send(chatURL, chat("m", "", hi)).Code) })
	}
	group.Wait()
	assert.Empty(t, r.Unused())
}

func TestScript_Failures(t *testing.T) {
	tool := chatTool(`"name":"read_file"`)
	diff := strings.Repeat("context ", 100) + "return total + discount " + strings.Repeat("more ", 100)
	for name, c := range map[string]struct{ turns, request, hint string }{
		"no turns":     {"[]", chat("m", "", hi), "the world has no `model` turns\nthe request holds:\n  user: \"Hi\""},
		"no match":     {"[{when: {model: big}, say: x}]", chat("m", "", hi), "\n  world.yaml:1: the model is \"m\", not \"big\""},
		"expect":       {"[{expect: Bye, say: x}]", chat("m", "", hi), "world.yaml:1: the turn expects \"Bye\", which the request lacks\nthe request holds:\n  user: \"Hi\""},
		"near miss":    {"[{expect: return total - discount, say: x}]", chat("m", "", saying(diff)), "the nearest is in a user part: \" return total + discount more"},
		"unoffered":    {"[{call: raed_file}]", chat("m", tool, hi), `"raed_file", which the request does not offer (did you mean "read_file"?); if that is meant, give the turn`},
		"forbidden":    {"[{call: read_file}]", chat("m", tool+`,"tool_choice":"none"`, hi), "tool choice forbids"},
		"required":     {"[{say: x}]", chat("m", tool+`,"tool_choice":"required"`, hi), "tool choice requires one"},
		"not parallel": {"[{calls: [{tool: read_file}, {tool: read_file}]}]", chat("m", tool+`,"parallel_tool_calls":false`, hi), "turns parallel calls off"},
	} {
		t.Run(name, func(t *testing.T) {
			a := newRig(t, "model: "+c.turns).send(chatURL, c.request)
			assert.Equal(t, http.StatusBadRequest, a.Code)
			assert.Equal(t, ledger.CheckExhausted, a.Check)
			assert.Contains(t, a.Hint, c.hint)
		})
	}
}

func TestScript_FailureNeverShowsHalfASecret(t *testing.T) {
	r := newRig(t, "model: []")
	secret := r.Keys().OpenAI
	for padding := 190; padding < 250; padding++ {
		hint := r.send(chatURL, chat("m", "", saying(strings.Repeat("x", padding)+" "+secret+" end"))).Hint
		assert.NotContains(t, strings.ReplaceAll(hint, secret, ""), secret[:10])
	}
}

func TestScript_Disobey(t *testing.T) {
	a := newRig(t, "model: [{call: shell, disobey: true}]").ok(chatURL, chat("m", "", hi))
	assert.JSONEq(t, `{"name":"shell","arguments":"{}"}`, a.get("choices.0.message.tool_calls.0.function"))
	assert.Empty(t, a.Check)
}

func TestScript_Heads(t *testing.T) {
	r := newRig(t, `
users: [al]
repos: {al/x: {branches: {main: {}}}}
model:
  - {expect: '${sha:al/x:main}', say: 'At ${sha:al/x:main}, ${other}'}
  - say: ${sha:al/x:gone}`)
	assert.Equal(t, "At head-of-al/x, ${other}", r.said("m", saying("head-of-al/x")))
	assert.Equal(t, "world.yaml:6: ${sha:al/x:gone}: no such branch", r.send(chatURL, chat("m", "", hi)).Hint)
}

func TestScript_TitlesAndProbesUseNoTurn(t *testing.T) {
	r := newRig(t, "model:\n  - say: The only turn.")
	assert.Equal(t, "Scripted session", r.said("m", `{"role":"system","content":"You are a title generator. Be brief."}`, hi))

	probe := func(model string) answer {
		req := r.request(vertexChatURL, chat(model, `,"max_tokens":32`, saying("ping")))
		req.Header.Set("User-Agent", "forgerig-route-probe")
		return r.do(req, stubs.Fault{})
	}
	assert.Equal(t, "pong", probe("google/m").get("choices.0.message.content"))
	assert.Equal(t, ledger.OriginProbe, probe("google/m").Origin)
	assert.Equal(t, http.StatusBadRequest, probe("m").Code)

	assert.Equal(t, []ledger.Finding{{Check: "unused", Message: `world.yaml:2: model turn 1 (say "The only turn.") was never used`}}, r.Unused())
	assert.Equal(t, "The only turn.", r.said("m", hi))
	assert.Contains(t, r.send(chatURL, chat("m", "", hi)).Hint, "every turn is used, the last at world.yaml:2")
}
