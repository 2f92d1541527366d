package gridsolve

import (
	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc/status"
)

// ErrorField returns the request's field that an error blames, as the contract names it, or "".
func ErrorField(err error) string {
	for _, violation := range detail[*errdetails.BadRequest](err).GetFieldViolations() {
		return violation.GetField()
	}
	return ""
}

// detail returns an error's detail of one type, or the zero value.
func detail[Detail any](err error) (none Detail) {
	for _, each := range status.Convert(err).Details() {
		if found, ok := each.(Detail); ok {
			return found
		}
	}
	return none
}
