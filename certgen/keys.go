package certgen

import (
	"encoding/json"
	"sync"
)

// Keys are the keys of one run, shared by its scenarios. They are safe for concurrent use,
// and travel to a child process as JSON.
type Keys struct {
	CA *CA

	mu  sync.Mutex
	rsa map[string]*RSAKey
}

type keysJSON struct {
	CA  *CA                `json:"ca"`
	RSA map[string]*RSAKey `json:"rsa"`
}

// NewKeys makes a CA. RSA keys follow on demand.
func NewKeys() (*Keys, error) {
	ca, err := NewCA()
	if err != nil {
		return nil, err
	}
	return &Keys{CA: ca}, nil
}

// RSA returns the key for a purpose, such as "app/0". The same purpose gives the same key.
func (k *Keys) RSA(purpose string) *RSAKey {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.rsa == nil {
		k.rsa = map[string]*RSAKey{}
	}
	if k.rsa[purpose] == nil {
		k.rsa[purpose] = NewRSAKey()
	}
	return k.rsa[purpose]
}

// Only returns keys that share the CA and the named RSA keys with k, so that a child process
// is sent, and waits for, no more than it needs.
func (k *Keys) Only(purposes ...string) *Keys {
	subset := &Keys{CA: k.CA, rsa: map[string]*RSAKey{}}
	for _, purpose := range purposes {
		subset.rsa[purpose] = k.RSA(purpose)
	}
	return subset
}

// MarshalJSON encodes the CA and every RSA key that was asked for, private parts included.
func (k *Keys) MarshalJSON() ([]byte, error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	return json.Marshal(keysJSON{k.CA, k.rsa})
}

// UnmarshalJSON reads what MarshalJSON wrote.
func (k *Keys) UnmarshalJSON(data []byte) error {
	var wire keysJSON
	err := json.Unmarshal(data, &wire)
	k.CA, k.rsa = wire.CA, wire.RSA
	return err
}
