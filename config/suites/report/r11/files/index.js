console.log(require("./lib/bakery.js").opens);
