package stubs

// Stateful is a service whose state a program can change, so that two runs can be compared.
type Stateful interface {
	// Facts describes the state as a person would see it, without ids, times or tokens.
	Facts() []Fact
	// Created counts what was ever created, deleted or not, by the Place of its Fact.
	Created() map[string]int
}

// Fact is one thing that a service holds.
type Fact struct {
	// Place says what kind of thing it is and where, such as "a comment on acme/shop#1".
	Place string `json:"place"`
	Text  string `json:"text"`
}
