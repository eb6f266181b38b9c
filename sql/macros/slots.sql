-- Shapes and dtypes are stored as text. These give them as lists, aligned by slot.
CREATE MACRO shape_list(shapes) AS
    try_cast('[[' || replace(shapes, ';', '],[') || ']]' AS BIGINT[][]);

CREATE MACRO dtype_list(dtypes) AS
    [nullif(dtype, '') FOR dtype IN string_split(dtypes, ';')]
