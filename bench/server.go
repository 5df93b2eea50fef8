package main

import (
	"bufio"
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/joho/godotenv"
)

const startLimit = 30 * time.Second

// endpoint is somewhere to send requests.
type endpoint struct {
	url    string
	client *http.Client
	// tokens are used in turn, since emulate cannot be told to allow one more than 5,000 requests.
	tokens []string
}

// server is a process that the benchmark started.
type server struct {
	endpoint
	name string
	cmd  *exec.Cmd
	// started is the time from spawning it to its first response.
	started time.Duration
	// stop ends it, and returns how it ended.
	stop func() error
	env  map[string]string
}

func (e endpoint) request(n int, method, path, body string) *http.Request {
	req := must(http.NewRequest(method, e.url+path, strings.NewReader(body)))
	req.Header.Set("Authorization", "Bearer "+e.tokens[n%len(e.tokens)])
	if body != "" {
		req.Header.Set("Content-Type", "application/json")
	}
	return req
}

// call returns the body of a response, which must be a success.
func (e endpoint) call(method, path, body string) []byte {
	return must(e.send(e.request(0, method, path, body)))
}

func (e endpoint) send(req *http.Request) ([]byte, error) {
	resp, err := e.client.Do(req)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	data, err := io.ReadAll(resp.Body)
	if err == nil && (resp.StatusCode/100 != 2 || bytes.HasPrefix(data, []byte(`{"errors"`))) {
		err = fmt.Errorf("%s %s: %s: %.500s", req.Method, req.URL, resp.Status, data)
	}
	return data, err
}

// program returns a command for one of the programs that were built beside this one.
func program(name string, args ...string) *exec.Cmd {
	return exec.Command(filepath.Join(filepath.Dir(must(os.Executable())), name), args...)
}

// spawn starts a server, and lets connect find it. It returns once path has answered.
func (b *bench) spawn(name string, cmd *exec.Cmd, path string, connect func(s *server, output io.Reader)) *server {
	s := &server{name: name, cmd: cmd}
	output, input, err := os.Pipe()
	check(err)
	cmd.Stdout, cmd.Stderr, cmd.Dir = input, input, b.dir
	start := time.Now()
	check(errors.Join(cmd.Start(), input.Close(), output.SetReadDeadline(start.Add(startLimit))))
	s.stop = sync.OnceValue(func() error {
		defer output.Close()
		_ = cmd.Process.Signal(syscall.SIGTERM) // Wait tells if it had ended already
		_ = output.SetReadDeadline(time.Time{})
		last, _ := io.ReadAll(output)
		if err := cmd.Wait(); err != nil {
			return fmt.Errorf("%s: %w\n%s", name, err, last)
		}
		return nil
	})
	b.cleanup(func() { _ = s.stop() })
	connect(s, output)
	s.call(http.MethodGet, path, "")
	s.started = time.Since(start)
	return s
}

// linesUntil returns the output before the line that starts with end.
func linesUntil(output io.Reader, end string) string {
	var text strings.Builder
	lines := bufio.NewScanner(output)
	for lines.Scan() {
		if strings.HasPrefix(lines.Text(), end) {
			return text.String()
		}
		text.WriteString(lines.Text() + "\n")
	}
	panic(failure{fmt.Errorf("the server did not start:\n%s", text.String())})
}

func trusting(certificate []byte) *http.Client {
	roots := x509.NewCertPool()
	expect(roots.AppendCertsFromPEM(certificate), "no certificate in %q", certificate)
	return &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}}}
}

// serve starts forgerig, with its GitHub stub as the endpoint.
func (b *bench) serve(args ...string) *server {
	return b.spawn("forgerig", program("forgerig", append([]string{"serve"}, args...)...), "/repos/acme/shop", func(s *server, output io.Reader) {
		s.env = must(godotenv.Unmarshal(linesUntil(output, "forgerig: ready")))
		s.url, s.client = s.env["FORGERIG_GITHUB_URL"]+"/api/v3", trusting(must(os.ReadFile(s.env["FORGERIG_CA_FILE"])))
		s.tokens = []string{s.env["GITHUB_TOKEN"]}
	})
}

func (b *bench) bare() *server {
	return b.spawn("bare Go", program("bare"), "/1", func(s *server, output io.Reader) {
		const end = "-----END CERTIFICATE-----"
		url, certificate, _ := strings.Cut(linesUntil(output, end), "\n")
		s.endpoint = endpoint{url, trusting([]byte(certificate + end)), []string{"none"}}
	})
}

// peer starts a Node server, which speaks plain HTTP.
func (b *bench) peer(name, path string, tokens []string, script string, args ...string) *server {
	free := must(net.Listen("tcp4", "127.0.0.1:0"))
	check(free.Close())
	address := free.Addr().String()
	_, port, _ := strings.Cut(address, ":")
	cmd := exec.Command("node", append(append([]string{filepath.Join(*peers, script)}, args...), "--host", "127.0.0.1", "--port", port)...)
	return b.spawn(name, cmd, path, func(s *server, _ io.Reader) {
		s.endpoint = endpoint{"http://" + address, &http.Client{Transport: &http.Transport{}}, tokens}
		for deadline := time.Now().Add(startLimit); ; time.Sleep(time.Millisecond) {
			conn, err := net.Dial("tcp4", address)
			if err == nil {
				check(conn.Close())
				return
			}
			expect(time.Now().Before(deadline), "%s did not start: %v", name, err)
		}
	})
}

func (b *bench) emulate() *server {
	var tokens []string
	for i := range 128 {
		tokens = append(tokens, fmt.Sprint("token", i))
	}
	seed := "github: {users: [{login: alice}, {login: acme}], repos: [{owner: acme, name: shop, auto_init: true}]}\n" +
		"tokens:\n" + repeat(len(tokens), "  token#: {login: acme, scopes: [repo, user]}\n")
	return b.peer("emulate", "/repos/acme/shop", tokens, "emulate/dist/index.js", "start", "--service", "github", "--seed", b.write("seed.yaml", seed))
}

func (b *bench) aimock(reply string) *server {
	fixtures := b.write("fixtures.json", fmt.Sprintf(`{"fixtures":[{"match":{"userMessage":"Review"},"response":{"content":%q}}]}`, reply))
	return b.peer("aimock", "/health", []string{"none"}, "@copilotkit/aimock/dist/cli.js", "--fixtures", fixtures, "--log-level", "warn")
}

// repeat returns text n times, with a number from 0 in place of each #.
func repeat(n int, text string) string {
	var all strings.Builder
	for i := range n {
		all.WriteString(strings.ReplaceAll(text, "#", strconv.Itoa(i)))
	}
	return all.String()
}

// megabytes reads a figure of the process's memory, such as VmRSS.
func (s *server) megabytes(field string) float64 {
	_, rest, _ := strings.Cut(s.proc("status"), field+":")
	return must(strconv.ParseFloat(strings.Fields(rest)[0], 64)) * 1024 / 1e6
}

// cpu returns the processor time that the process has used.
func (s *server) cpu() time.Duration {
	const tick = 10 * time.Millisecond
	_, rest, _ := strings.Cut(s.proc("stat"), ") ")
	fields := strings.Fields(rest)
	return time.Duration(must(strconv.Atoi(fields[11]))+must(strconv.Atoi(fields[12]))) * tick
}

func (s *server) proc(name string) string {
	return string(must(os.ReadFile(fmt.Sprintf("/proc/%d/%s", s.cmd.Process.Pid, name))))
}

// command runs forgerig against the rig that this server is.
func (s *server) command(args ...string) {
	cmd := program("forgerig", args...)
	cmd.Env = s.environ()
	output(cmd)
}

func (s *server) environ() []string {
	env := []string{"PATH=" + os.Getenv("PATH")}
	for name, value := range s.env {
		env = append(env, name+"="+value)
	}
	return env
}
