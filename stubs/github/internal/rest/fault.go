package rest

import (
	"cmp"
	"math"
	"net/http"
	"time"

	"github.com/forgerig/forgerig/internal/contract"
	"github.com/forgerig/forgerig/internal/httpkit"
	"github.com/forgerig/forgerig/stubs"
	"github.com/forgerig/forgerig/stubs/github/internal/forge"
)

// defaultWait is how long an injected limit asks the client to wait.
const defaultWait = time.Minute

// ServeFault answers with a status, a rate limit or a secondary limit, as GitHub words them.
func (s *Server) ServeFault(w http.ResponseWriter, r *http.Request, place Place, fault stubs.Fault) {
	header, wait := w.Header(), cmp.Or(fault.Wait, defaultWait)
	header.Set("X-Github-Request-Id", s.requestID())
	caller, err := s.forge.Authenticate(r.Header.Get("Authorization"))
	if err != nil {
		caller = &forge.Caller{}
	}
	quota, _ := s.forge.Spend(caller, resourceOf(place.Path), 0)
	switch fault.Kind {
	case stubs.FaultRateLimit:
		// The client will sleep by the machine's clock, whatever the rig's says.
		quota.Used, quota.Reset = quota.Limit, time.Now().Add(wait+time.Second-1)
		SetQuota(header, quota)
		WriteRateLimit(w, r, place, ErrRateLimit(caller, header))
	case stubs.FaultSecondaryLimit:
		SetQuota(header, quota)
		header.Set("Retry-After", seconds(wait))
		WriteError(w, r, errSecondaryLimit(r), "")
	default:
		if fault.Wait > 0 || fault.Status == http.StatusTooManyRequests {
			header.Set("Retry-After", seconds(wait))
		}
		httpkit.WriteJSON(w, fault.Status, errorBody{Message: statusMessage(fault.Status), Docs: forge.GeneralDocs, Status: itoa(fault.Status)})
	}
}

// WriteRateLimit answers that the limit is spent. GraphQL does so with a 200.
func WriteRateLimit(w http.ResponseWriter, r *http.Request, place Place, err *forge.Error) {
	if place.Area != AreaGraphQL {
		WriteError(w, r, err, "")
		return
	}
	type item struct {
		Type    string `json:"type"`
		Message string `json:"message"`
	}
	httpkit.WriteJSON(w, http.StatusOK, struct {
		Errors []item `json:"errors"`
	}{[]item{{"RATE_LIMITED", Explain(r, err).Message}}})
}

func seconds(d time.Duration) string { return itoa(int(math.Ceil(d.Seconds()))) }

func errSecondaryLimit(r *http.Request) *forge.Error {
	message := "You have exceeded a secondary rate limit and have been temporarily blocked from content creation. Please retry your request again later."
	if isRead(r) {
		message = "You have exceeded a secondary rate limit. Please wait a few minutes before you try again."
	}
	err := forge.Refuse(forge.KindForbidden, "secondary-limit", message)
	// go-github tells this limit from other refusals by the end of the address.
	err.Docs = contract.DocsRoot + "rest/overview/rate-limits-for-the-rest-api#about-secondary-rate-limits"
	return err
}

func statusMessage(status int) string {
	switch status {
	case http.StatusUnauthorized:
		return "Bad credentials"
	case http.StatusForbidden:
		return "Resource not accessible by integration"
	case http.StatusUnprocessableEntity:
		return "Validation Failed"
	case http.StatusInternalServerError, http.StatusBadGateway:
		return "Server Error"
	case http.StatusGatewayTimeout:
		return "We couldn't respond to your request in time. Sorry about that. Please try resubmitting your request and contact us if the problem persists."
	}
	return http.StatusText(status)
}
