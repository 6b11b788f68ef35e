exports.opens = "06:30";
