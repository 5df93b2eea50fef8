//go:build unix

package page

import (
	"bufio"
	"encoding/json"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/forgerig/forgerig/internal/testenv"
)

// browser drives one tab of headless Chromium through the DevTools protocol, over pipes.
type browser struct {
	t        *testing.T
	commands *os.File
	replies  *bufio.Reader
	session  string
	lastID   int
	loaded   bool
	// requests has the address of everything that the tab asked for, and errors what it logged or threw.
	requests, errors []string
}

type params map[string]any

func startBrowser(t *testing.T) *browser {
	cmd := exec.Command(testenv.Program(t, testenv.Browser, "chromium"),
		"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--disable-sync", "--host-resolver-rules=MAP * ~NOTFOUND",
		"--remote-debugging-pipe", "--user-data-dir="+t.TempDir())
	if os.Geteuid() == 0 {
		cmd.Args = append(cmd.Args, "--no-sandbox")
	}
	commandsIn, commandsOut, err := os.Pipe()
	require.NoError(t, err)
	repliesIn, repliesOut, err := os.Pipe()
	require.NoError(t, err)
	cmd.ExtraFiles = []*os.File{commandsIn, repliesOut}
	// Wait then also waits for Chromium's children, which hold this pipe and write to the profile.
	cmd.Stderr = io.Discard
	require.NoError(t, cmd.Start())
	_, _ = commandsIn.Close(), repliesOut.Close()
	t.Cleanup(func() {
		_ = commandsOut.Close() // which ends the browser
		stuck := time.AfterFunc(30*time.Second, func() { _ = cmd.Process.Kill() })
		_, _, _ = cmd.Wait(), stuck.Stop(), repliesIn.Close()
	})
	require.NoError(t, repliesIn.SetReadDeadline(time.Now().Add(5*time.Minute)))

	b := &browser{t: t, commands: commandsOut, replies: bufio.NewReader(repliesIn)}
	target := b.call("Target.createTarget", params{"url": "about:blank"}).Get("targetId").Str
	b.session = b.call("Target.attachToTarget", params{"targetId": target, "flatten": true}).Get("sessionId").Str
	for _, domain := range []string{"Page", "Network", "Log", "Runtime"} {
		b.call(domain+".enable", params{})
	}
	return b
}

func (b *browser) call(method string, with params) gjson.Result {
	b.t.Helper()
	b.lastID++
	command := params{"id": b.lastID, "method": method, "params": with}
	if b.session != "" {
		command["sessionId"] = b.session
	}
	data, err := json.Marshal(command)
	require.NoError(b.t, err)
	_, err = b.commands.Write(append(data, 0))
	require.NoError(b.t, err)
	for {
		if message := b.receive(); message.Get("id").Int() == int64(b.lastID) {
			require.Empty(b.t, message.Get("error").Raw+message.Get("result.exceptionDetails").Raw, "%s %v", method, with)
			return message.Get("result")
		}
	}
}

func (b *browser) receive() gjson.Result {
	data, err := b.replies.ReadString(0)
	require.NoError(b.t, err)
	message := gjson.Parse(data)
	switch message.Get("method").Str {
	case "Page.loadEventFired":
		b.loaded = true
	case "Network.requestWillBeSent":
		b.requests = append(b.requests, message.Get("params.request.url").Str)
	case "Log.entryAdded", "Runtime.exceptionThrown":
		b.errors = append(b.errors, message.Get("params").Raw)
	}
	return message
}

func (b *browser) open(html []byte) {
	path := filepath.Join(b.t.TempDir(), "report.html")
	require.NoError(b.t, os.WriteFile(path, html, 0o600))
	b.loaded, b.requests = false, nil
	for b.call("Page.navigate", params{"url": "file://" + path}); !b.loaded; {
		b.receive()
	}
}

// eval returns the value of an expression, after the events that are queued have been handled.
func (b *browser) eval(expression string) gjson.Result {
	b.t.Helper()
	settled := "new Promise(requestAnimationFrame).then(() => new Promise(requestAnimationFrame)).then(() => " + expression + ")"
	return b.call("Runtime.evaluate", params{"expression": settled, "returnByValue": true, "awaitPromise": true}).Get("result.value")
}

var keyCodes = map[string]int{"Tab": 9, "Enter": 13}

func (b *browser) press(keys ...string) {
	for _, key := range keys {
		text := map[string]string{"Tab": "", "Enter": "\r"}[key]
		if len(key) == 1 {
			text = key
		}
		b.call("Input.dispatchKeyEvent", params{"type": "keyDown", "key": key, "text": text, "windowsVirtualKeyCode": keyCodes[key]})
		b.call("Input.dispatchKeyEvent", params{"type": "keyUp", "key": key})
		b.eval("0")
	}
}

func (b *browser) emulate(width int, scheme string) {
	b.call("Emulation.setDeviceMetricsOverride", params{"width": width, "height": 900, "deviceScaleFactor": 1, "mobile": false})
	b.call("Emulation.setEmulatedMedia", params{"features": []params{{"name": "prefers-color-scheme", "value": scheme}}})
}
