startTree();
startForm();
drawLeaves();
drawImportance();
drawMissingness();
startSql();
document.querySelector("main").hidden = false;
