package harness

import (
	"maps"
	"slices"
)

// CommandHelp describes one command.
type CommandHelp struct {
	Name, Usage, Summary string
	// FirstWords are the names that its first argument can be, where those are fixed.
	FirstWords []string
}

// Commands describes the commands that Run takes, in order of name.
func Commands() []CommandHelp {
	firstWords := map[string][]string{
		"allow":   allowable(),
		"clock":   {"advance", "now"},
		"fault":   slices.Concat(connectionFaults, serviceFaults),
		"ledger":  slices.Sorted(maps.Keys(ledgerCommands)),
		"webhook": {"redeliver", "send"},
	}
	var help []CommandHelp
	for _, name := range slices.Sorted(maps.Keys(commands)) {
		help = append(help, CommandHelp{name, commands[name].usage, commands[name].summary, firstWords[name]})
	}
	return help
}
