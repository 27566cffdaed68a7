package innodb

import (
	"cmp"
	"math/big"
	"strings"
	"time"
)

const (
	timeLayout   = "2006-01-02 15:04:05.000000"
	wholeSeconds = len(time.DateTime)
	maxPrecision = 6
	second       = int64(1e6)
)

// resolution gives the microseconds in the last digit of a DATETIME(n).
var resolution = [maxPrecision + 1]int64{1e6, 1e5, 1e4, 1e3, 100, 10, 1}

var units = map[string]int64{
	"microsecond": 1, "second": second, "minute": 60 * second, "hour": 3600 * second,
	"day": 86400 * second, "week": 7 * 86400 * second,
}

func unitLength(name string) (int64, error) {
	if length, ok := units[strings.ToLower(name)]; ok {
		return length, nil
	}
	return 0, unsupported("the time unit %s", strings.ToUpper(name))
}

// timeValue drops the digits beyond the precision.
func timeValue(micros int64, precision uint8) value {
	step := resolution[precision]
	return value{kind: datetime, n: micros - (micros%step+step)%step, scale: precision}
}

func (v value) time() time.Time { return time.UnixMicro(v.n).UTC() }

func (v value) asTime() (value, error) {
	if v.kind == datetime || v.kind == null {
		return v, nil
	}
	if v.kind == text {
		for _, layout := range []string{time.DateTime, "2006-01-02T15:04:05", "2006-01-02 15:04", time.DateOnly} {
			if t, err := time.Parse(layout, v.s); err == nil {
				_, fraction, _ := strings.Cut(v.s, ".")
				if !v.cutsNanoseconds {
					t = t.Round(time.Microsecond)
				}
				return timeValue(t.UnixMicro(), uint8(min(len(fraction), maxPrecision))), nil
			}
		}
	}
	return value{}, unsupported("reading %q as a DATETIME", v.String())
}

// addInterval adds count times unit, which is negative to subtract. Only seconds take a fraction.
func addInterval(t, count value, unit int64) (value, error) {
	t, errT := t.asTime()
	count, errN := count.asNumber()
	if err := cmp.Or(errT, errN); err != nil {
		return value{}, err
	}
	precision := t.scale
	var err error
	if count.kind == decimal && max(unit, -unit) == second {
		precision = max(precision, min(count.scale, maxPrecision))
		count, err = decimalValue(new(big.Rat).Mul(count.r, big.NewRat(second, 1)), 0).asInteger(truncate)
		unit /= second
	} else if count, err = count.asInteger(nearest); max(unit, -unit) == 1 {
		precision = maxPrecision
	}
	const tenMillennia = 10000 * 366 * 86400 * second
	limit := tenMillennia / max(unit, -unit)
	sum := timeValue(t.n+count.n*unit, precision)
	if year := sum.time().Year(); count.n > limit || count.n < -limit || year < 1 || year > 9999 {
		return value{}, unsupported("a DATETIME outside the years 1 to 9999")
	}
	return sum, err
}

// shiftedText writes out the sum of a text and an interval.
func (p Product) shiftedText(sum value, dateOnly, constant bool) value {
	switch {
	case dateOnly:
		return textValue(sum.time().Format(time.DateOnly))
	case p == MariaDB && constant:
	case p == MariaDB || sum.n%second != 0:
		sum.scale = maxPrecision
	default:
		sum.scale = 0
	}
	return textValue(sum.String())
}

func timeDifference(from, to value, unit int64) (value, error) {
	from, errFrom := from.asTime()
	to, errTo := to.asTime()
	return intValue((to.n - from.n) / unit), cmp.Or(errFrom, errTo)
}

// fitsTimestamp reports whether every version of the server can hold the time in a TIMESTAMP.
func fitsTimestamp(micros int64) bool { return micros >= 0 && micros < 1<<31*second }

func unixTimestamp(t value) (value, error) {
	t, err := t.asTime()
	switch {
	case err != nil:
		return value{}, err
	case !fitsTimestamp(t.n):
		return value{}, unsupported("UNIX_TIMESTAMP outside the years 1970 to 2038")
	case t.scale == 0:
		return intValue(t.n / second), nil
	}
	return decimalValue(big.NewRat(t.n, second), int(t.scale)), nil
}

func fromUnixTime(seconds value) (value, error) {
	t, err := addInterval(timeValue(0, 0), seconds, second)
	if err == nil && !fitsTimestamp(t.n) {
		err = unsupported("FROM_UNIXTIME outside the years 1970 to 2038")
	}
	return t, err
}
