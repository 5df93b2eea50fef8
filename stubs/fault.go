package stubs

import "time"

// Kinds of fault that a service renders itself. Those that break the connection (reset, stall,
// truncate and lose-response) are the front door's work.
const (
	FaultStatus         = "status"
	FaultRateLimit      = "rate-limit"
	FaultSecondaryLimit = "secondary-limit"
	// FaultExpiredToken expires the credential that the request carries, for good if the service
	// minted it. A credential that cannot expire is served as usual.
	FaultExpiredToken = "expired-token"

	FaultOverloaded   = "overloaded"
	FaultStreamError  = "stream-error"
	FaultCutStream    = "cut-stream"
	FaultLength       = "length"
	FaultBadArguments = "bad-arguments"
	FaultSlow         = "slow"
)

// Fault is a failure that a script asked for.
type Fault struct {
	Kind string `json:"kind"`
	// Status is the HTTP status of a FaultStatus.
	Status int `json:"status,omitempty"`
	// Wait is how long a limit asks the client to wait, or the pause between slow tokens.
	// Zero means the service's own default.
	Wait time.Duration `json:"wait,omitempty"`
}
