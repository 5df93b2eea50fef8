package proctree

import (
	"encoding/binary"
	"fmt"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Dialers returns the executable of the descendant of root that holds the client's end of a TCP
// connection over IPv4, and then those of its ancestors below root. If several processes hold it,
// only what they all have in common counts.
func Dialers(root int, client, server netip.AddrPort) []string {
	children := families()
	var (
		socket string
		common []string
		held   bool
		visit  func(pid int, ancestors []string)
	)
	visit = func(pid int, ancestors []string) {
		dir := fmt.Sprintf("/proc/%d/", pid)
		lineage := ancestors
		if executable, err := os.Readlink(dir + "exe"); err == nil {
			lineage = append([]string{executable}, ancestors...)
		}
		if socket == "" {
			socket = socketOf(dir, client, server)
		}
		if socket != "" && holds(dir, socket) {
			if !held {
				common, held = slices.Clone(lineage), true
			}
			common = slices.DeleteFunc(common, func(program string) bool { return !slices.Contains(lineage, program) })
		}
		for _, child := range children[pid] {
			visit(child, lineage)
		}
	}
	for _, child := range children[root] {
		visit(child, nil)
	}
	return common
}

// socketOf returns the connection's name among descriptors, from the tables of a process's network.
func socketOf(dir string, client, server netip.AddrPort) string {
	const local, remote, inode = 1, 2, 9
	for _, table := range []string{"net/tcp", "net/tcp6"} {
		rows, _ := os.ReadFile(dir + table) // the process may have ended
		for row := range strings.Lines(string(rows)) {
			// An IPv6 socket that speaks IPv4 has the same ending.
			if f := strings.Fields(row); len(f) > inode && f[inode] != "0" && strings.HasSuffix(f[local], inTable(client)) && strings.HasSuffix(f[remote], inTable(server)) {
				return "socket:[" + f[inode] + "]"
			}
		}
	}
	return ""
}

func inTable(end netip.AddrPort) string {
	address := end.Addr().As16()
	return fmt.Sprintf("%08X:%04X", binary.NativeEndian.Uint32(address[12:]), end.Port())
}

func holds(dir, socket string) bool {
	descriptors, _ := filepath.Glob(dir + "fd/*") // the pattern is well-formed
	return slices.ContainsFunc(descriptors, func(descriptor string) bool {
		target, _ := os.Readlink(descriptor) // it may have been closed
		return target == socket
	})
}
