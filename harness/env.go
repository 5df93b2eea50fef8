package harness

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/forgerig/forgerig/internal/sandbox"
)

// caVariables are the variables through which one client or another finds its trusted certificates.
var caVariables = []string{
	"FORGERIG_CA_FILE", "SSL_CERT_FILE", "GIT_SSL_CAINFO", "NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "DENO_CERT",
}

// unattended keeps clients from prompting, and git from reading the machine's settings.
var unattended = []string{"GIT_CONFIG_NOSYSTEM=1", "GIT_TERMINAL_PROMPT=0", "GH_PROMPT_DISABLED=1"}

// Env returns the NAME=VALUE variables that point a program at the rig, a fresh HOME among them.
// For a whole environment, use Environ.
func (r *Rig) Env() ([]string, error) {
	env, err := r.env()
	return slices.Clone(env), err
}

// Environ returns an environment for a child process: this process's own, without its credentials
// or its git and gh settings, and then Env.
func (r *Rig) Environ() ([]string, error) {
	env, err := r.env()
	return slices.Concat(ToolchainEnv(), WithoutCredentials(os.Environ()), env), err
}

// Getenv returns one variable of Env, or "" if there is none.
func (r *Rig) Getenv(name string) string {
	env, _ := r.env() // an error leaves it empty, and is Env's to report
	for _, variable := range slices.Backward(env) {
		if value, ok := strings.CutPrefix(variable, name+"="); ok {
			return value
		}
	}
	return ""
}

func (r *Rig) buildEnv() ([]string, error) {
	home, certs := filepath.Join(r.dir, "home"), filepath.Join(r.dir, "certs")
	caFile := filepath.Join(certs, "ca.pem")
	if err := errors.Join(os.Mkdir(home, 0o700), os.Mkdir(certs, 0o755), os.WriteFile(caFile, r.config.Keys.CA.CertPEM(), 0o644)); err != nil {
		return nil, fmt.Errorf("write the rig's files: %w", err)
	}
	env := []string{
		"HOME=" + home,
		"FORGERIG_GITHUB_URL=" + r.GitHubURL,
		"FORGERIG_INFERENCE_URL=" + r.InferenceURL,
		"FORGERIG_SANDBOX=" + r.config.Sandbox,
		"NODE_USE_ENV_PROXY=1",
		// With the system's folder out of the way, a client that slips past the proxy trusts no real
		// host. It also spares each Go program the 20 ms that it takes to read that folder.
		"SSL_CERT_DIR=" + certs,
	}
	for _, variable := range []string{"HTTPS_PROXY=" + r.ProxyURL, "HTTP_PROXY=" + r.ProxyURL, "NO_PROXY=127.0.0.1,localhost,::1"} {
		env = append(env, variable, strings.ToLower(variable))
	}
	for _, name := range caVariables {
		env = append(env, name+"="+caFile)
	}
	switch runtime.GOOS {
	case "windows":
		env = append(env, "USERPROFILE="+home, "APPDATA="+home)
		fallthrough
	case "darwin":
		// From Go 1.27, this lets SSL_CERT_FILE replace the platform's verifier.
		env = append(env, "GODEBUG=x509sslcertoverrideplatform=1")
	}
	for _, s := range r.services.all {
		own, err := s.Env()
		if err != nil {
			return nil, err
		}
		env = append(env, own...)
	}
	return slices.Concat(env, unattended, sandbox.NoCallsHome, r.config.Env, r.vars), nil
}
