package schedule

import (
	"errors"
	"fmt"
	"math/bits"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/locksim/locksim/internal/engine/process"
	"github.com/locksim/locksim/internal/scenario"
)

const (
	drawWord     = "jitter "
	clockWord    = "clock "
	frozenWords  = "timers frozen in a pause"
	reverseWords = "ties reversed"
	mirrorWords  = "random values traded"
	selectWords  = "selects go "
	orderWords   = "maps or goroutines in order "
	alikeWords   = "random values alike"
)

// formerLongRun begins the variant by which format 2 names what is now the pass "long".
const formerLongRun = "one faultless run of "

// extremeWords are by process.Extreme.Highest.
var extremeWords = map[bool]string{false: " (lowest values)", true: " (highest values)"}

// DescribeVariant is for a reader, who is told what the clock reads at first. It is "" for the first variant.
func DescribeVariant(v process.Variant, epoch time.Time) string {
	return variantWords(v, clockWord+"from "+epoch.Add(v.Clock).Format("Jan 2 15:04:05.999"))
}

func formatVariant(v process.Variant) string {
	if v.Clock > 0 {
		return variantWords(v, clockWord+"+"+v.Clock.String())
	}
	return variantWords(v, clockWord+v.Clock.String())
}

func variantWords(v process.Variant, clock string) string {
	var parts []string
	if extreme, ok := process.ExtremeOf(v.Draw); ok {
		parts = append(parts, fmt.Sprint(drawWord, v.Draw, extremeWords[extreme.Highest]))
	} else if v.Draw != 0 {
		parts = append(parts, fmt.Sprint(drawWord, v.Draw))
	}
	if v.Clock != 0 {
		parts = append(parts, clock)
	}
	if v.Frozen {
		parts = append(parts, frozenWords)
	}
	if v.SelectRaces {
		parts = append(parts, selectWords+formatSides(v.BusyCases))
	}
	if v.Reverse {
		parts = append(parts, reverseWords)
	}
	if v.Mirror {
		parts = append(parts, mirrorWords)
	}
	if v.Alike {
		parts = append(parts, alikeWords)
	}
	if v.Order != 0 {
		parts = append(parts, fmt.Sprint(orderWords, v.Order))
	}
	return strings.Join(parts, " and ")
}

func parseVariant(text string) (v process.Variant, err error) {
	for part := range strings.SplitSeq(strings.ReplaceAll(strings.ToLower(text), " and ", ","), ",") {
		part = strings.TrimSpace(part)
		draw, isDraw := strings.CutPrefix(part, drawWord)
		clock, isClock := strings.CutPrefix(part, clockWord)
		sides, isSelect := strings.CutPrefix(part, selectWords)
		order, isOrder := strings.CutPrefix(part, orderWords)
		known := true
		switch {
		case isDraw:
			v.Draw, err = strconv.Atoi(strings.TrimSuffix(strings.TrimSuffix(draw, extremeWords[false]), extremeWords[true]))
		case isOrder:
			if v.Order, err = strconv.Atoi(order); err == nil && !slices.Contains(process.OtherOrders(), v.Order) {
				return v, fmt.Errorf("%q can be replayed only by locksim test, which has the orders 1 to 3", part)
			}
		case isClock:
			v.Clock, err = time.ParseDuration(clock)
		case strings.HasPrefix(part, formerLongRun):
		case isSelect:
			v.SelectRaces = true
			v.BusyCases, known = parseSides(sides)
		case part == frozenWords:
			v.Frozen = true
		case part == reverseWords:
			v.Reverse = true
		case part == mirrorWords:
			v.Mirror = true
		case part == alikeWords:
			v.Alike = true
		default:
			known = false
		}
		if !known || err != nil || v.Draw < 0 || v.Clock.Abs() > 2*scenario.MaxDuration {
			return v, errors.New(`it must be such as "jitter 3", "clock +500ms", "` + reverseWords + `" or "` + mirrorWords + `"`)
		}
	}
	return v, nil
}

var sideWords = []string{"quiet", "busy"}

// formatSides writes process.Variant.BusyCases as in "quiet then busy". Any later select goes quiet.
func formatSides(busy uint8) string {
	words := make([]string, max(1, bits.Len8(busy)))
	for i := range words {
		words[i] = sideWords[busy>>i&1]
	}
	return strings.Join(words, " then ")
}

func parseSides(text string) (busy uint8, ok bool) {
	for i, word := range strings.Split(text, " then ") {
		side := slices.Index(sideWords, word)
		if side < 0 {
			return 0, false
		}
		busy |= uint8(side) << i
	}
	return busy, true
}
