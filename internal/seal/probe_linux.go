package seal

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
)

func probe() error {
	cmd := &exec.Cmd{}
	if err := start(cmd, Config{Capture: true}); err != nil {
		return fmt.Errorf("%w; %s", err, remedy())
	}
	return cmd.Wait()
}

func remedy() string {
	for _, setting := range []struct{ name, forbids, allows string }{
		{"kernel.apparmor_restrict_unprivileged_userns", "1", "0"},
		{"kernel.unprivileged_userns_clone", "0", "1"},
		{"user.max_user_namespaces", "0", "10000"},
	} {
		value, _ := os.ReadFile("/proc/sys/" + strings.ReplaceAll(setting.name, ".", "/"))
		if strings.TrimSpace(string(value)) == setting.forbids {
			return fmt.Sprintf("allow it with `sudo sysctl -w %s=%s`", setting.name, setting.allows)
		}
	}
	return "it needs Linux 5.12 or later with user namespaces, which a container has when run with --privileged"
}
