-- An OR whose arms share an equality does not hide the pairs of a range.

--- schema
CREATE TABLE visits (id BIGINT, page STRING, shop INT, price DECIMAL(8, 2), seen TIMESTAMP, score DOUBLE);
CREATE TABLE pages (page STRING, title STRING, shop INT, low INT, high INT);

--- evidence
-- v.page: 100,000 rows
--   'home': 20,000
-- p.page: 50,000 rows
--   'home': 3,000

--- input
SELECT v.id, p.title
FROM visits v
JOIN pages p ON (v.page = p.page AND v.shop = 1 OR v.page = p.page AND p.shop = 2) AND v.price BETWEEN p.low AND p.high;

--- Spark 4
-- all-pairs on ()
-- range-bins, because a value can lie only in the ranges that touch its bin, and the bin is a key
-- cost of range-bins: reads 1.0, shuffles 1.0, 0 more files
-- note: The equality is coarse: 100,000 rows and 50,000 rows make at least 60,000,000 pairs to compare.
SELECT v.id, p.title
FROM visits v
JOIN (
  -- unskew: copies a range for each bin of 5 that it touches, and at most 10000 times
  SELECT * FROM (
    SELECT *, floor(CAST(p.low AS DOUBLE) / 5) AS unskew_first,
      split(concat('x', space(CAST(least(greatest(floor(CAST(p.high AS DOUBLE) / 5) - floor(CAST(p.low AS DOUBLE) / 5),
          0L), 10000L - 1) AS INT))), ' ') AS unskew_pieces
    FROM pages p
  ) unskew_ranges
  LATERAL VIEW posexplode(unskew_pieces) unskew_copy AS unskew_step, unskew_pad
) p ON (v.page = p.page AND v.shop = 1 OR v.page = p.page AND p.shop = 2) AND v.price BETWEEN p.low AND p.high
  AND pmod(floor(CAST(v.price AS DOUBLE) / 5), 10000) = pmod(p.unskew_first + p.unskew_step, 10000);
