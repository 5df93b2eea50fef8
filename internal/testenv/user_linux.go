package testenv

import (
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
)

// ordinaryUser is the uid and gid that RerunUnprivileged uses. No account needs to have it.
const ordinaryUser = 4321

// RerunUnprivileged runs this test binary again as an ordinary user, and fails if that does.
// The flags must leave out the calling test. It skips unless the caller is root.
func RerunUnprivileged(t T, flags ...string) {
	t.Helper()
	if os.Geteuid() != 0 {
		t.Skipf("the tests are running as an ordinary user already")
	}
	home, err := os.MkdirTemp("", "forgerig-user-")
	if err != nil {
		t.Fatalf("make a home: %v", err)
	}
	defer os.RemoveAll(home)
	binary := filepath.Join(home, filepath.Base(os.Args[0])) // the original is in a folder of root's
	content, err := os.ReadFile("/proc/self/exe")
	if err == nil {
		err = os.WriteFile(binary, content, 0o755)
	}
	if err == nil {
		err = os.Chown(home, ordinaryUser, ordinaryUser)
	}
	if err != nil {
		t.Fatalf("copy the test binary: %v", err)
	}
	cmd := exec.Command(binary, flags...)
	cmd.Dir, cmd.Env = home, append(os.Environ(), "HOME="+home, "TMPDIR="+home, "GOCOVERDIR="+home)
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: ordinaryUser, Gid: ordinaryUser}}
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("as an ordinary user: %v\n%s", err, out)
	}
}
