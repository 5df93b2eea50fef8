package harness

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// credentialPatterns tell, by its name or by its value, a variable that may hold or lead to a
// credential, or that would steer git, gh or a model client away from the rig.
var credentialPatterns = sync.OnceValues(func() (name, value *regexp.Regexp) {
	return regexp.MustCompile(`(?i)TOKEN|SECRET|PASSW|PASSPHRASE|CREDENTIAL|COOKIE|PRIVATE|ASKPASS|NETRC|KUBECONFIG|AUTH($|[^O]|ORIZ)` +
			`|KEYS?($|_)|(^|_)(PAT|PASS|PW|DSN|JWT|PEM|CREDS|PROXY|SESSION|WEBHOOK)($|_)|_PWD$` +
			`|^(GH|GITHUB|GIT|SSH|GPG|AWS|AZURE|GOOGLE|GCLOUD|CLOUDSDK|VERTEX|OPENAI|ANTHROPIC|GEMINI|LINEAR|OPENSHELL|OPENCODE|ACTIONS|XDG|DOCKER|NPM_CONFIG)_` +
			`|^FORGERIG_(TOKEN|CONTROL|GATEWAY)|^GNUPGHOME$`),
		regexp.MustCompile(`://[^/\s]*@|PRIVATE KEY|\b(gh[pousr]_|github_pat_|sk-|lin_(api|oauth)_|ya29\.|AIza|xox[a-z]-|eyJ)\w{8}` +
			`|^\w[\w+-]{23,}=*$|^[\w+][\w+/]{39,}=*$`)
})

// WithoutCredentials returns the NAME=VALUE variables that are safe to hand to a program under test.
func WithoutCredentials(environ []string) []string {
	names, values := credentialPatterns()
	return slices.DeleteFunc(slices.Clone(environ), func(variable string) bool {
		name, value, _ := strings.Cut(variable, "=")
		return name != "PATH" && (names.MatchString(name) || values.MatchString(value))
	})
}

// ToolchainEnv returns the variables that let language toolchains find their installations and
// caches, which they would otherwise look for in the fresh HOME.
func ToolchainEnv() []string {
	home, _ := os.UserHomeDir() // without one, the folders below are simply not found
	cache, _ := os.UserCacheDir()
	var env []string
	for _, toolchain := range []struct{ name, usual string }{
		{"GOPATH", filepath.Join(home, "go")},
		{"GOCACHE", filepath.Join(cache, "go-build")},
		{"GOMODCACHE", ""},
		{"PYENV_ROOT", filepath.Join(home, ".pyenv")},
		{"PYTHONUSERBASE", filepath.Join(home, ".local")},
		{"VIRTUAL_ENV", ""},
		{"RUSTUP_HOME", filepath.Join(home, ".rustup")},
		{"ASDF_DATA_DIR", filepath.Join(home, ".asdf")},
		{"JAVA_HOME", ""},
	} {
		if value := os.Getenv(toolchain.name); value != "" {
			env = append(env, toolchain.name+"="+value)
		} else if _, err := os.Stat(toolchain.usual); err == nil && filepath.IsAbs(toolchain.usual) {
			env = append(env, toolchain.name+"="+toolchain.usual)
		}
	}
	return env
}
