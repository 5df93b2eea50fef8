package e2e

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/forgerig/forgerig/internal/evidence/report"
	"github.com/forgerig/forgerig/internal/freeport"
	"github.com/forgerig/forgerig/internal/seal"
	"github.com/forgerig/forgerig/internal/testenv"
)

// account runs the built binary as one user, in a folder of that user's.
type account struct {
	dir, binary string
	credential  *syscall.Credential
}

// asEachUser runs a test as the current user and, if that is root, as an ordinary one too.
func asEachUser(t *testing.T, test func(*testing.T, account)) {
	t.Parallel()
	if err := seal.Probe(); err != nil {
		testenv.Missing(t, testenv.Sealed, err.Error())
	}
	built, err := exec.LookPath("forgerig")
	require.NoError(t, err)
	t.Run("current user", func(t *testing.T) { test(t, account{dir: t.TempDir(), binary: built}) })
	if os.Geteuid() == 0 {
		t.Run("ordinary user", func(t *testing.T) {
			user := testenv.NewOrdinaryUser(t, built)
			test(t, account{user.Home, user.Program, user.Credential})
		})
	}
}

func (a account) command(args ...string) *exec.Cmd {
	cmd := exec.Command(a.binary, args...)
	cmd.Dir, cmd.Env = a.dir, append(os.Environ(), "HOME="+a.dir, "TMPDIR="+a.dir, "FORGERIG_BACKEND=")
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: a.credential}
	return cmd
}

func (a account) write(t *testing.T, name, content string) {
	require.NoError(t, os.WriteFile(filepath.Join(a.dir, name), []byte(content), 0o644))
}

func (a account) run(args ...string) (string, error) {
	out, err := a.command(args...).CombinedOutput()
	return string(out), err
}

func TestSealedIsTheDefaultAndCatchesClientsThatIgnoreTheProxy(t *testing.T) {
	asEachUser(t, func(t *testing.T, a account) {
		for _, name := range []string{"ignores-every-variable", "strays", "nested"} {
			scenario, err := os.ReadFile("../testdata/sealed/" + name + ".txtar")
			require.NoError(t, err)
			a.write(t, name+".txtar", string(scenario))
		}
		out, err := a.run("test")
		require.NoError(t, err, out)
		assert.Regexp(t, `3 passed.*sealed`, out)
	})
}

func TestSealedHostIsUnreachableUntilHostPortsNamesIt(t *testing.T) {
	asEachUser(t, func(t *testing.T, a account) {
		var hits atomic.Int32
		// A port that the system chose could be one that it also gives to the rig, inside the seal.
		port, lock, err := freeport.Reserve()
		require.NoError(t, err)
		defer lock.Close()
		listener, err := net.Listen("tcp", "127.0.0.1:"+port)
		require.NoError(t, err)
		host := &httptest.Server{Listener: listener, Config: &http.Server{Handler: http.HandlerFunc(func(http.ResponseWriter, *http.Request) { hits.Add(1) })}}
		host.Start()
		defer host.Close()
		setting := "host_ports: [" + port + "]"
		a.write(t, "shut.txtar", "exec curl -sS "+host.URL)
		a.write(t, "open.txtar", "exec curl -sS "+host.URL+"\n-- world.yaml --\n"+setting)

		for _, args := range [][]string{{"test", "shut.txtar"}, {"run", "curl", "-sS", host.URL}} {
			out, err := a.run(args...)
			require.Error(t, err)
			assert.Contains(t, out, "put `"+setting+"` in the world")
		}
		assert.Zero(t, hits.Load())

		out, err := a.run("test", "open.txtar")
		require.NoError(t, err, out)
		assert.EqualValues(t, 1, hits.Load())
	})
}

func TestSealedDaemonIsGoneEvenIfTheRigIsKilled(t *testing.T) {
	asEachUser(t, func(t *testing.T, a account) {
		const daemon = `(setsid sh -c 'trap "" TERM HUP; sleep 30; echo survived' &); `
		// The output ends only when the last process that holds it has.
		for _, ending := range []string{"true", "kill -KILL $PPID"} {
			out, _ := a.run("run", "sh", "-c", daemon+"echo started; "+ending)
			assert.Contains(t, out, "started")
			assert.NotContains(t, out, "survived")
		}

		cmd := a.command("run", "sh", "-c", daemon+"echo; sleep 30")
		out, err := cmd.StdoutPipe()
		require.NoError(t, err)
		require.NoError(t, cmd.Start())
		_, err = out.Read(make([]byte, 1))
		require.NoError(t, err)
		require.NoError(t, cmd.Process.Kill())
		rest, _ := io.ReadAll(out)
		require.Error(t, cmd.Wait())
		assert.Empty(t, string(rest))
		left, _ := filepath.Glob(a.dir + "/forgerig-*")
		assert.Empty(t, left)
	})
}

func TestSealedScenarioOfManyFilesWorksInMemory(t *testing.T) {
	asEachUser(t, func(t *testing.T, a account) {
		scenario := `exec sh -c 'test $(stat -c %d .) != $(stat -c %d $HOME)'
sandbox --policy policy.yaml cat 500
stdout '^file 500$'
-- policy.yaml --
version: 1
`
		for i := range 501 {
			scenario += fmt.Sprintf("-- %d --\nfile %[1]d\n", i)
		}
		a.write(t, "many.txtar", scenario)
		out, err := a.run("test", "many.txtar")
		assert.NoError(t, err, out)
	})
}

func TestSealedScenariosInParallelNeverSeeEachOther(t *testing.T) {
	asEachUser(t, func(t *testing.T, a account) {
		const scenarios = 16
		// Each scenario waits here for all the others, so they are sure to overlap.
		var arriving sync.WaitGroup
		arriving.Add(scenarios)
		barrier := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
			arriving.Done()
			arriving.Wait()
		}))
		for i := range scenarios {
			a.write(t, fmt.Sprintf("s%d.txtar", i), fmt.Sprintf(`
exec env -i curl -fsS https://api.github.com/repos/acme/shop?from=%[1]d %[2]s https://api.github.com/repos/acme/shop?from=%[1]d
ledger count 2 github
ledger count 2 github query.from=%[1]d
-- world.yaml --
users: [alice]
orgs: {acme: [alice]}
repos: {acme/shop: {}}
host_ports: [%[3]d]`, i, barrier.URL, barrier.Listener.Addr().(*net.TCPAddr).Port))
		}
		out, err := a.run("test", "--backend", "sealed", "--parallel", "16", "--timeout", "1m")
		require.NoError(t, err, out)
		assert.Contains(t, out, "16 passed")
		barrier.Close() // after a failure it would wait for ever
	})
}

func TestSealedFallsBackWhereTheKernelForbidsIt(t *testing.T) {
	t.Parallel()
	if err := seal.Probe(); err != nil {
		testenv.Missing(t, testenv.Sealed, err.Error())
	}
	// The limit belongs to the user namespace that is made here, and ends with it.
	forbidden := func(command string) (string, error) {
		cmd := exec.Command("sh", "-c", "echo 0 >/proc/sys/user/max_user_namespaces && FORGERIG_BACKEND= "+command)
		cmd.SysProcAttr = &syscall.SysProcAttr{
			Cloneflags:  syscall.CLONE_NEWUSER,
			UidMappings: []syscall.SysProcIDMap{{HostID: os.Geteuid(), Size: 1}},
			GidMappings: []syscall.SysProcIDMap{{HostID: os.Getegid(), Size: 1}},
		}
		out, err := cmd.CombinedOutput()
		return string(out), err
	}
	out, err := forbidden("forgerig run printenv FORGERIG_SANDBOX")
	require.NoError(t, err, out)
	notice, rest, _ := strings.Cut(out, "\n")
	assert.Regexp(t, "^using the process backend, .*sysctl -w user.max_user_namespaces=", notice)
	assert.Equal(t, "process\n", rest)

	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "s.txtar"), []byte("ledger count 0 github"), 0o600))
	out, err = forbidden(fmt.Sprintf("forgerig test --report '%[1]s/r.json' --html-report '%[1]s/r.html' '%[1]s'", dir))
	require.NoError(t, err, out)
	run, err := report.Read(filepath.Join(dir, "r.json"))
	require.NoError(t, err)
	assert.Equal(t, []string{"process", notice}, []string{run.Results[0].Backend, run.Results[0].Fallback})
	page, err := os.ReadFile(filepath.Join(dir, "r.html"))
	require.NoError(t, err)
	assert.Contains(t, string(page), "sysctl -w user.max_user_namespaces=")

	out, err = forbidden("forgerig run --backend sealed true")
	assert.EqualError(t, err, "exit status 2")
	assert.Contains(t, out, "forgerig: cannot seal here")
}
