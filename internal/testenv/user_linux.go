package testenv

import (
	"os"
	"path/filepath"
	"syscall"
)

// ordinaryID is the uid and gid of an OrdinaryUser. No account needs to have it.
const ordinaryID = 4321

// OrdinaryUser is a user without privileges, as whom root can start a program.
type OrdinaryUser struct {
	Credential *syscall.Credential
	// Home is a folder of the user's own, and Program the user's copy of the program.
	Home, Program string
}

// NewOrdinaryUser gives a user a home, and in it a copy of a program that may lie in a folder of root's.
func NewOrdinaryUser(t interface {
	T
	Cleanup(func())
}, program string) OrdinaryUser {
	t.Helper()
	if os.Geteuid() != 0 {
		t.Skipf("the tests are running as an ordinary user already")
	}
	home, err := os.MkdirTemp("", "forgerig-user-")
	if err != nil {
		t.Fatalf("make a home: %v", err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(home) })
	user := OrdinaryUser{&syscall.Credential{Uid: ordinaryID, Gid: ordinaryID}, home, filepath.Join(home, filepath.Base(program))}
	content, err := os.ReadFile(program)
	if err == nil {
		// A child that was forked meanwhile would hold the file open for writing, and so keep it from being run.
		syscall.ForkLock.RLock()
		err = os.WriteFile(user.Program, content, 0o755)
		syscall.ForkLock.RUnlock()
	}
	if err == nil {
		err = os.Chown(home, ordinaryID, ordinaryID)
	}
	if err != nil {
		t.Fatalf("copy %s: %v", program, err)
	}
	return user
}
