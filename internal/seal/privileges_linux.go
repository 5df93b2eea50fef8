package seal

import (
	"errors"
	"slices"

	"golang.org/x/sys/unix"
)

// rootKeeps are the capabilities that root's programs keep outside a jail. They make root's files
// and processes behave as on the host, and SETFCAP lets root start a seal inside this one.
// None of them can change the seal's mounts or network.
var rootKeeps = []uintptr{
	unix.CAP_CHOWN, unix.CAP_DAC_OVERRIDE, unix.CAP_FOWNER, unix.CAP_FSETID, unix.CAP_KILL,
	unix.CAP_SETGID, unix.CAP_SETUID, unix.CAP_SETFCAP, unix.CAP_NET_BIND_SERVICE,
}

func capabilities() (header unix.CapUserHeader, sets [2]unix.CapUserData, err error) {
	header.Version = unix.LINUX_CAPABILITY_VERSION_3
	err = unix.Capget(&header, &sets[0])
	return header, sets, err
}

func holds(capability uint) bool {
	_, sets, err := capabilities()
	return err == nil && sets[capability/32].Effective&(1<<(capability%32)) != 0
}

// dropPrivileges limits what the programs that this thread starts can ever hold.
func dropPrivileges(jailed bool) error {
	for capability := uintptr(0); ; capability++ {
		if !jailed && slices.Contains(rootKeeps, capability) {
			continue
		}
		if err := unix.Prctl(unix.PR_CAPBSET_DROP, capability, 0, 0, 0); errors.Is(err, unix.EINVAL) {
			break // past the last one that this kernel knows
		} else if err != nil {
			return err
		}
	}
	header, sets, err := capabilities()
	if err != nil {
		return err
	}
	sets[0].Inheritable, sets[1].Inheritable = 0, 0 // which empties the ambient set too
	if err := unix.Capset(&header, &sets[0]); err != nil || !jailed {
		return err
	}
	return unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
}
