package seal

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/forgerig/forgerig/certgen"
	"github.com/forgerig/forgerig/internal/proxy"
	"github.com/forgerig/forgerig/internal/relay"
	"github.com/forgerig/forgerig/internal/testenv"
)

// TestMain doubles as the commands that the tests run, chosen by the first argument.
func TestMain(m *testing.M) {
	switch {
	case len(os.Args) == 3 && os.Args[1] == "capture":
		captureScript(os.Args[2])
	case len(os.Args) == 3 && os.Args[1] == "seal":
		cmd := exec.Command("sh", "-c", os.Args[2])
		cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
		must(Start(cmd, Config{Scratch: os.Getenv("SCRATCH")}))
		must(cmd.Wait())
	default:
		m.Run()
	}
}

func must(err error) {
	if err != nil {
		fmt.Println(err)
		os.Exit(1)
	}
}

// captureScript runs a script beside a server that names the host it was asked for, and prints what it saw.
func captureScript(script string) {
	network, err := Captured()
	must(err)
	var ca certgen.CA
	must(ca.UnmarshalText([]byte(os.Getenv("CA"))))
	server := proxy.New(proxy.Config{CA: &ca})
	echo := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { fmt.Fprintln(w, "served", r.Host) })
	server.Serve(network.HTTP, echo)
	server.ServeTLS(network.HTTPS, echo)
	var attempts []string
	network.Watch(func(a Attempt) { attempts = append(attempts, fmt.Sprintf("{%s %s %d}", a.Protocol, a.Host, a.Port)) })

	out, _ := exec.Command("bash", "-c", script).CombinedOutput()
	network.Settle()
	fmt.Printf("%sattempts %v refused %v", out, attempts, network.Refused())
}

func needSeal(t *testing.T) {
	t.Helper()
	if err := Probe(); err != nil {
		testenv.Missing(t, testenv.Sealed, err.Error())
	}
}

func self(t *testing.T) string {
	t.Helper()
	path, err := os.Executable()
	require.NoError(t, err)
	return path
}

func output(t *testing.T, cmd *exec.Cmd, config Config) string {
	t.Helper()
	needSeal(t)
	var out bytes.Buffer
	cmd.Stdout, cmd.Stderr = &out, &out
	require.NoError(t, Start(cmd, config))
	require.NoError(t, cmd.Wait(), out.String())
	return strings.TrimSpace(out.String())
}

func shell(t *testing.T, config Config, script string) string {
	t.Helper()
	return output(t, exec.Command("sh", "-c", script), config)
}

func captured(t *testing.T, ports map[int]relay.Dial, script string) string {
	t.Helper()
	ca, err := certgen.NewCA()
	require.NoError(t, err)
	withKey, err := ca.MarshalText()
	require.NoError(t, err)
	cmd := exec.Command(self(t), "capture", script)
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "CA=" + string(withKey)}
	return output(t, cmd, Config{Capture: true, Trust: ca.CertPEM(), Ports: ports})
}

func TestEveryNameIsServedAndTrustedWithNoVariable(t *testing.T) {
	java := filepath.Join(t.TempDir(), "Get.java")
	require.NoError(t, os.WriteFile(java, []byte(`class Get { public static void main(String[] a) throws Exception {
		new java.net.URL(a[0]).openStream().transferTo(System.out); } }`), 0o644))
	for program, script := range map[string]string{
		"curl":    "curl -sS https://one.test/",
		"openssl": `printf 'GET / HTTP/1.0\nHost: one.test\n\n' | openssl s_client -quiet -no-CAfile -no-CAstore -verify_return_error -connect one.test:443 2>&1 | tail -1`,
		"java":    "java " + java + " https://one.test/",
	} {
		t.Run(program, func(t *testing.T) {
			if _, err := exec.LookPath(program); err != nil {
				t.Skip(err)
			}
			assert.Equal(t, "served one.test\nattempts [{TCP one.test 443}] refused []", captured(t, nil, script))
		})
	}
}

func TestAttemptsAreReported(t *testing.T) {
	for script, want := range map[string]string{
		"curl -s http://plain.test/":             "served plain.test\nattempts [{TCP plain.test 80}] refused []",
		"curl -s http://192.0.2.7/":              "served 192.0.2.7\nattempts [{TCP 192.0.2.7 80}] refused []",
		"curl -s http://DB.test:5432/":           "attempts [{TCP db.test 5432}] refused []",
		"curl -s http://192.0.2.7:8080/":         "attempts [{TCP 192.0.2.7 8080}] refused []",
		"echo x >/dev/udp/stats.test/8125":       "attempts [{UDP stats.test 8125}] refused []",
		"getent ahostsv4 idle.test >/dev/null":   "attempts [{DNS idle.test 0}] refused []",
		"getent ahosts $(uname -n) >/dev/null":   "attempts [] refused []",
		"curl -s localhost:5432 localhost:80":    "attempts [] refused [",
		"curl -s 127.0.0.1:6379 127.0.0.1:6379":  "attempts [] refused [6379]",
		"curl -s http://app.localhost:3000/":     "attempts [] refused [3000]",
		"curl -s http://127.0.0.1/ || echo shut": "shut\nattempts [] refused [80]",
	} {
		assert.Contains(t, captured(t, nil, script), want, script)
	}
}

func TestAttemptsOverIPv6AreReported(t *testing.T) {
	if interfaces := shell(t, Config{}, "cat /proc/net/if_inet6 || true"); !strings.HasSuffix(interfaces, "lo") {
		t.Skip("this kernel has no IPv6")
	}
	assert.Equal(t, "attempts [{TCP 2001:db8::7 8080}] refused [81]", captured(t, nil, "curl -sg 'http://[2001:db8::7]:8080/' 'http://[::1]:81/'"))
}

func TestTheHostIsUnreachableUntilAPortLeadsThere(t *testing.T) {
	host := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "host") }))
	defer host.Close()
	port := host.Listener.Addr().(*net.TCPAddr).Port
	out := relay.To("tcp", host.Listener.Addr().String())

	assert.Equal(t, fmt.Sprintf("attempts [] refused [%d]", port), captured(t, nil, "curl -s "+host.URL))
	assert.Equal(t, "host\nattempts [] refused []", captured(t, map[int]relay.Dial{port: out}, "curl -s "+host.URL))
	assert.Equal(t, "host\nserved a.test\nattempts [{TCP a.test 80}] refused []", captured(t, map[int]relay.Dial{80: out}, "curl -s localhost a.test"))
}

// startReading starts cmd with a pipe for its output, and waits for the first line. The rest ends
// only when every process that inherited the pipe has.
func startReading(t *testing.T, cmd *exec.Cmd, start func() error) io.Reader {
	t.Helper()
	needSeal(t)
	r, w, err := os.Pipe()
	require.NoError(t, err)
	t.Cleanup(func() { _ = r.Close() })
	cmd.Stdout = w
	require.NoError(t, start())
	require.NoError(t, w.Close())
	rest := bufio.NewReader(r)
	_, err = rest.ReadString('\n')
	require.NoError(t, err)
	return rest
}

func TestNoProcessOutlivesTheCommand(t *testing.T) {
	cmd := exec.Command("sh", "-c", "(setsid sh -c 'sleep 20; echo survived' &); echo started")
	rest := startReading(t, cmd, func() error { return Start(cmd, Config{}) })
	require.NoError(t, cmd.Wait())
	left, _ := io.ReadAll(rest)
	assert.Empty(t, string(left))
}

func TestNoProcessOutlivesAKilledCaller(t *testing.T) {
	caller := exec.Command(self(t), "seal", "echo started; sleep 20; echo survived")
	scratch := t.TempDir()
	caller.Env = append(os.Environ(), "SCRATCH="+scratch)
	rest := startReading(t, caller, caller.Start)
	require.NoError(t, caller.Process.Kill())
	require.Error(t, caller.Wait())
	left, _ := io.ReadAll(rest)
	assert.Empty(t, string(left))
	assert.NoDirExists(t, scratch)
}

func TestSignalsReachTheCommandAndItsStatusComesBack(t *testing.T) {
	for script, status := range map[string]int{
		"trap 'exit 7' TERM; echo started; sleep 20 & wait": 7,
		"echo started; exec sleep 20":                       143,
	} {
		cmd := exec.Command("sh", "-c", script)
		startReading(t, cmd, func() error { return Start(cmd, Config{}) })
		require.NoError(t, cmd.Process.Signal(syscall.SIGTERM))
		require.Error(t, cmd.Wait())
		assert.Equal(t, status, cmd.ProcessState.ExitCode())
	}
}

func TestOrphansAreReaped(t *testing.T) {
	script := `pid=$(sh -c 'true & echo $!'); for i in $(seq 500); do [ -e /proc/$pid ] || exec echo reaped; sleep 0.01; done`
	assert.Equal(t, "reaped", shell(t, Config{}, script))
}

func TestProgramsKeepTheirUserAndCannotUndoTheSeal(t *testing.T) {
	want := "0000000000000000"
	if os.Geteuid() == 0 {
		want = "00000000800004fb"
	}
	assert.Equal(t, []string{strconv.Itoa(os.Geteuid()), "CapPrm:", want},
		strings.Fields(shell(t, Config{}, "id -u; grep CapPrm /proc/self/status")))
}

func TestSealsNest(t *testing.T) {
	assert.Equal(t, "1", shell(t, Config{}, fmt.Sprintf(`%[1]s seal "%[1]s seal 'echo \$PPID'"`, self(t))))
}

func TestAMissingCommandIsNamed(t *testing.T) {
	needSeal(t)
	require.EqualError(t, Start(exec.Command("/no/such"), Config{}), "start /no/such: no such file or directory")
}

func TestAJailShowsOnlyWhatItLists(t *testing.T) {
	work, shown, hidden := t.TempDir(), t.TempDir(), t.TempDir()
	cmd := exec.Command("/bin/sh", "-c", fmt.Sprintf(`
		cat /etc/note; echo made >file; echo scratch >/tmp/x; cat /tmp/x
		[ -d %[1]s ] && ! touch %[1]s/x 2>/dev/null && echo read-only
		[ -e %[2]s ] || echo hidden
		mkdir /x 2>/dev/null || echo fixed
		grep -E 'CapPrm|CapBnd|NoNewPrivs' /proc/self/status`, shown, hidden))
	cmd.Dir, cmd.Env = "/work", []string{"PATH=/usr/bin:/bin"}
	out := output(t, cmd, Config{Jail: &Jail{
		ReadOnly: []string{"/usr", "/bin", "/lib", "/lib64", "/absent", shown},
		Writable: map[string]string{"/work": work},
		Files:    map[string][]byte{"/etc/note": bytes.Repeat([]byte(" "), 3*packetSize)},
	}})
	assert.Equal(t, "scratch read-only hidden fixed CapPrm: 0000000000000000 CapBnd: 0000000000000000 NoNewPrivs: 1",
		strings.Join(strings.Fields(out), " "))
	assert.FileExists(t, filepath.Join(work, "file"))
}

func TestAllOfThisHoldsForAnOrdinaryUser(t *testing.T) {
	needSeal(t)
	user := testenv.NewOrdinaryUser(t, self(t))
	cmd := exec.Command(user.Program, "-test.skip=OrdinaryUser|/java")
	cmd.Dir, cmd.Env = user.Home, append(os.Environ(), "TMPDIR="+user.Home, "GOCOVERDIR="+user.Home, "FORGERIG_REQUIRE=sealed")
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: user.Credential}
	out, err := cmd.CombinedOutput()
	require.NoError(t, err, string(out))
}

func FuzzAnswer(f *testing.F) {
	f.Add([]byte("\x00\x01\x01\x00\x00\x01\x00\x00\x00\x00\x00\x00\x01a\x04test\x00\x00\x01\x00\x01"))
	f.Add([]byte("\x00\x01"))
	f.Fuzz(func(t *testing.T, query []byte) {
		if reply, err := new(network).answer(query); err == nil {
			assert.Equal(t, query[:2], reply[:2], "the reply carries the query's id")
		}
	})
}

func BenchmarkStart(b *testing.B) {
	ca, err := certgen.NewCA()
	require.NoError(b, err)
	for b.Loop() {
		cmd := exec.Command("true")
		require.NoError(b, Start(cmd, Config{Capture: true, Trust: ca.CertPEM()}))
		require.NoError(b, cmd.Wait())
	}
}
