// As @micros, for a property that may be damaged. Text stands for whatever is not a time.
// Arguments: time
CASE WHEN <time> IS :: ZONED DATETIME THEN @micros(<time>) ELSE 'not a time' END
