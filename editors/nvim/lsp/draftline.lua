return require("draftline.client").config()
