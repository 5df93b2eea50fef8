package harness

import (
	"bytes"
	"context"
	"crypto/subtle"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"

	"github.com/forgerig/forgerig/ledger"
)

// The variables through which a program finds the rig that it runs in.
const (
	controlURLVar   = "FORGERIG_CONTROL_URL"
	controlTokenVar = "FORGERIG_CONTROL_TOKEN"
)

// commandReply is the control endpoint's answer to a Command.
type commandReply struct {
	Output  string `json:"output"`
	Error   string `json:"error,omitempty"`
	Failure bool   `json:"failure,omitempty"`
}

func (r *Rig) startControl() error {
	l, err := r.listenLoopback()
	if err != nil {
		return err
	}
	r.controlToken = r.stubConfig().Issue(ledger.Gateway, "control-token", "frc_")
	r.vars = append(r.vars, controlURLVar+"=http://"+l.Addr().String(), controlTokenVar+"="+r.controlToken)
	r.server.Serve(l, http.HandlerFunc(r.serveControl))
	return nil
}

func (r *Rig) serveControl(w http.ResponseWriter, req *http.Request) {
	if subtle.ConstantTimeCompare([]byte(req.Header.Get("Authorization")), []byte("Bearer "+r.controlToken)) != 1 {
		http.Error(w, "the control endpoint needs this run's "+controlTokenVar, http.StatusUnauthorized)
		return
	}
	var command Command
	if req.Method != http.MethodPost || req.URL.Path != "/command" || json.NewDecoder(http.MaxBytesReader(w, req.Body, maxBody)).Decode(&command) != nil {
		http.Error(w, `want POST /command with {"args": [...]}`, http.StatusBadRequest)
		return
	}
	var out strings.Builder
	err := r.Run(req.Context(), command, &out)
	reply := commandReply{Output: out.String(), Failure: IsFailure(err)}
	if err != nil {
		reply.Error = r.ledger.Secrets.Redact(err.Error())
		if !reply.Failure && req.Context().Err() == nil {
			mistake := r.ledger.Secrets.Redact(fmt.Sprintf("`forgerig %s` was refused: %v", ledger.Quote(command.Args), err))
			r.mistake.CompareAndSwap(nil, &mistake)
		}
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(reply) // a client that has left needs no answer
}

// RemoteMistake describes the first command from another process that was refused as a mistake, or is empty.
// A shell's ! takes such a refusal for success.
func (r *Rig) RemoteMistake() string {
	if mistake := r.mistake.Load(); mistake != nil {
		return *mistake
	}
	return ""
}

// RunRemote is Run for the rig that this process's environment names.
func RunRemote(ctx context.Context, command Command, out io.Writer) error {
	address := os.Getenv(controlURLVar)
	if address == "" {
		return errors.New(controlURLVar + " is not set: run this under `forgerig run`, or load the --env-file of `forgerig serve`")
	}
	body, err := json.Marshal(command)
	if err != nil {
		return err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, address+"/command", bytes.NewReader(body))
	if err != nil {
		return fmt.Errorf("%s: %w", controlURLVar, err)
	}
	req.Header.Set("Authorization", "Bearer "+os.Getenv(controlTokenVar))
	resp, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(req)
	if err != nil {
		return fmt.Errorf("the rig at %s is not running: %w", address, err)
	}
	defer resp.Body.Close()
	var reply commandReply
	if resp.StatusCode != http.StatusOK {
		text, _ := io.ReadAll(io.LimitReader(resp.Body, 512)) // only to quote it
		return fmt.Errorf("the rig answered %s: %s", resp.Status, bytes.TrimSpace(text))
	} else if err := json.NewDecoder(resp.Body).Decode(&reply); err != nil {
		return fmt.Errorf("read the rig's answer: %w", err)
	}
	_, err = io.WriteString(out, reply.Output)
	switch {
	case reply.Failure:
		return &ledger.AssertionError{Message: reply.Error}
	case reply.Error != "":
		return errors.New(reply.Error)
	}
	return err
}
